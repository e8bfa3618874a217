import { z } from 'zod';
import { Refusal } from './refusal.js';

const WHOLE = 'must be a whole number';

/** From JSON, a form or a query. */
export const wholeNumber = z
  .union([z.number(), z.string().regex(/^\d+$/, WHOLE).transform(Number)], WHOLE)
  .pipe(z.number().int(WHOLE).nonnegative(WHOLE));

export function readParameters<T>(schema: z.ZodType<T>, given: unknown): T {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  const mistakes = parsed.error.issues.map((issue) =>
    issue.code === 'unrecognized_keys'
      ? `unknown parameter ${issue.keys.map((key) => `"${key}"`).join(', ')}`
      : `${issue.path.join('.') || 'the body'}: ${issue.message}`,
  );
  throw new Refusal(400, mistakes.join('; '));
}
