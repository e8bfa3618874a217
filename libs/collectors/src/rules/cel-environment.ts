import { RE2JS } from '@bufbuild/re2';
import { Environment, type ASTNode, type ParseResult } from '@marcbachmann/cel-js';
import { isList, isRecord } from '#engine';

export type Variable = 'object' | 'owner';

const MOST_PATTERNS = 500;
const patterns = new Map<string, RE2JS>();

function compiled(pattern: string): RE2JS {
  if (patterns.size > MOST_PATTERNS) patterns.clear();
  const expression = patterns.get(pattern) ?? new RE2JS(pattern);
  patterns.set(pattern, expression);
  return expression;
}

function isNode(value: unknown): value is ASTNode {
  return isRecord(value) && typeof value.op === 'string' && 'args' in value;
}

export function childrenOf(node: ASTNode): ASTNode[] {
  const within = (value: unknown): ASTNode[] => (isNode(value) ? [value] : isList(value) ? value.flatMap(within) : []);
  return node.op === 'value' ? [] : within(node.args);
}

function matchCalls(node: ASTNode): Extract<ASTNode, { op: 'rcall' }>[] {
  return [
    ...(node.op === 'rcall' && node.args[0] === 'matches' ? [node] : []),
    ...childrenOf(node).flatMap(matchCalls),
  ];
}

/**
 * CEL's `matches` means RE2, which runs in linear time. cel-js uses a JavaScript RegExp, which a tenant's annotation
 * could keep busy for hours, and it cannot be overridden. So each call is renamed to a function that can.
 */
function withRe2(text: string, ast: ASTNode): string {
  const calls = matchCalls(ast).sort((a, b) => b.args[1].end - a.args[1].end);
  return calls.reduce((rewritten, { args: [, receiver, [pattern]] }) => {
    if (pattern?.op === 'value' && typeof pattern.args === 'string') compiled(pattern.args);
    const rest = rewritten.slice(receiver.end).replace(/^((?:[\s).]|\/\/.*\n)*)matches\b/, '$1matchesRE2');
    return rewritten.slice(0, receiver.end) + rest;
  }, text);
}

/** Parses and type-checks. Throws for an expression that could never work. */
export function parseCel(text: string, variables: readonly Variable[]): { program: ParseResult; type: string } {
  const environment = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
    .registerFunction('string.matchesRE2(string): bool', (subject: string, pattern: string) =>
      compiled(pattern).test(subject),
    )
    .registerFunction('string.replace(string, string): string', (subject: string, from: string, to: string) =>
      subject.replaceAll(from, () => to),
    );
  for (const variable of variables) environment.registerVariable(variable, 'dyn');
  const program = environment.parse(withRe2(text, environment.parse(text).ast));
  if (matchCalls(program.ast).length > 0) throw new Error('write matches as text.matches(pattern)');
  const { type = 'dyn', error } = program.check();
  if (error) throw error;
  return { program, type };
}
