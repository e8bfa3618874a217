import { printable } from '#telemetry';

export function printLine(text = ''): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** JSON leaves C1 controls and direction overrides raw. Escaped, they parse to the same text. */
export function printJson(value: unknown): void {
  const json = JSON.stringify(value, undefined, 2);
  process.stdout.write(`${json.replace(/[^\n -~]+/g, printable)}\n`);
}
