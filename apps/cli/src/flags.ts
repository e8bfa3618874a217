import { InvalidArgumentError, Option } from 'commander';

/** Every flag of every command, as commander hands them over. */
export interface Flags {
  config?: string;
  kubeconfig?: string;
  context?: string;
  collector?: string[];
  namespace?: string[];
  output?: string;
  showKept?: boolean;
  force?: boolean;
  cluster?: string;
  live?: boolean;
  role?: 'scheduler' | 'worker';
  restore?: boolean;
  user?: string;
  serviceAccount?: string;
  name?: string;
  all?: boolean;
  reason?: string;
  limit?: number;
  concurrency?: number;
  wait?: boolean;
  sweep?: string;
  since?: string;
  dryRun?: boolean;
  anyCluster?: boolean;
  search?: string;
}

/** An empty value is usually an unset shell variable, and must not mean "all" or "the default". */
export function nonEmpty(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It is empty.');
  return value;
}

function append(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(',').map(nonEmpty)];
}

export function positiveInteger(value: string): number {
  if (!/^[1-9]\d{0,8}$/.test(value)) throw new InvalidArgumentError('Expected a whole number, 1 or more.');
  return Number(value);
}

export const collectorFlag = (
  description = 'pick a collector from the config, or turn on a built-in (repeatable)',
): Option => new Option('--collector <name>', description).argParser(append);

export const namespaceFlag = (description: string): Option =>
  new Option('-n, --namespace <name>', description).argParser(append);

export const roleFlag = (): Option =>
  new Option('--role <role>', "only one role's rights; plan and sweep need the worker's").choices([
    'scheduler',
    'worker',
  ]);

export const outputFlag = (choices = ['table', 'json']): Option =>
  new Option('-o, --output <format>', 'the format of the result').choices(choices).default(choices[0]);
