import { ConfigError } from '#config';
import { KubeconfigError } from '#kube';
import { messageOf, printable, SettingError } from '#telemetry';
import { EXIT, type ExitStatus } from './exit.js';

/** One line per cause, and never a stack trace unless GLEANER_LOG_LEVEL=debug asks for it. */
export function reportFailure(error: unknown): ExitStatus {
  const lines = error instanceof ConfigError ? error.mistakes : [messageOf(error)];
  for (const line of lines) process.stderr.write(`gleaner: ${printable(line)}\n`);
  if (process.env.GLEANER_LOG_LEVEL === 'debug' && error instanceof Error) {
    process.stderr.write(`${(error.stack ?? '').split('\n').map(printable).join('\n')}\n`);
  }
  const isUsage = error instanceof ConfigError || error instanceof KubeconfigError || error instanceof SettingError;
  return isUsage ? EXIT.usage : EXIT.failed;
}
