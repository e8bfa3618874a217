import { ConfigError } from '#config';
import { isNamespaceName, type Cluster } from '#kube';
import { LOG_LEVELS, type LogLevel } from '#telemetry';

/** An empty variable counts as unset. */
export function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

export function logLevel(): LogLevel {
  const wanted = variable('GLEANER_LOG_LEVEL') ?? 'info';
  const level = LOG_LEVELS.find((known) => known === wanted.toLowerCase());
  if (!level) throw new ConfigError([`GLEANER_LOG_LEVEL is "${wanted}"; use ${LOG_LEVELS.join(', ')}`]);
  return level;
}

export function checkedNamespace(name: string): string {
  if (!isNamespaceName(name)) throw new ConfigError([`"${name}" is not a valid namespace name`]);
  return name;
}

/** Where the Lease and the durable state live. */
export function homeNamespace(local: Cluster): string {
  return checkedNamespace(variable('GLEANER_NAMESPACE') ?? local.access.namespace);
}
