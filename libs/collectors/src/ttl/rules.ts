import { z } from 'zod';
import { messageOf, type Resource } from '#engine';
import { Query } from './query.js';
import { parseJanitorTtl } from './values.js';

const rule = z.object({
  id: z.string().regex(/^[a-z][a-z0-9-]*$/, 'expected lower-case letters, digits and dashes, starting with a letter'),
  resources: z.preprocess((value) => (value === '*' ? [value] : value), z.array(z.string())),
  jmespath: z.string().transform((text, context) => {
    try {
      return new Query(text);
    } catch (error) {
      context.addIssue({ code: 'custom', message: `invalid JMESPath: ${messageOf(error)}` });
      return z.NEVER;
    }
  }),
  ttl: z.string().refine((text) => parseJanitorTtl(text) !== undefined, {
    error: ({ input }) => `"${String(input)}" is not a TTL such as 60s, 5m, 8h, 7d, 2w or forever`,
  }),
});

/** kube-janitor's rules file. It ignores keys that it does not know, and every key here is required. */
export const rulesFile = z.object({ rules: z.array(rule) });

export type JanitorRule = z.output<typeof rule>;

export function rulesFor(rules: readonly JanitorRule[], { plural }: Pick<Resource, 'plural'>): JanitorRule[] {
  return rules.filter(({ resources }) => resources.includes(plural) || resources.includes('*'));
}

export type RuleChoice = JanitorRule | { doubt: string } | undefined;

/** The first rule that matches. One that throws ends the search, since it might have been an allow-list. */
export function chooseRule(rules: readonly JanitorRule[], document: Record<string, unknown>): RuleChoice {
  for (const candidate of rules) {
    try {
      if (candidate.jmespath.matches(document)) return candidate;
    } catch (error) {
      return { doubt: `rule ${candidate.id} cannot be evaluated: ${messageOf(error)}` };
    }
  }
  return undefined;
}
