import { formatDuration } from '#engine';
import { counted } from '#telemetry';
import { chosenConfig, configPath, requireChoice } from '../choice.js';
import { EXIT, type ExitStatus } from '../exit.js';
import type { Flags } from '../flags.js';
import { printJson, printLine } from '../output/print.js';
import { table } from '../output/table.js';

/** Shows the settings that each collector ends up with, since they come from four places. */
export function validate(flags: Flags): Promise<ExitStatus> {
  requireChoice(flags, 'validate');
  const collectors = chosenConfig(flags).collectors.map(({ name, settings }) => ({
    name,
    every: formatDuration(settings.every),
    minAge: formatDuration(settings.minAge),
    grace: formatDuration(settings.grace),
    maxDeletes: settings.maxDeletes,
    maxDeletePercent: settings.maxDeletePercent ?? null,
    dryRun: settings.dryRun,
    namespaces: settings.namespaces,
  }));

  if (flags.output === 'json') {
    printJson({ valid: true, collectors });
  } else {
    printLine(`${configPath(flags) ?? 'The choice'} is valid: ${counted(collectors.length, 'collector')}.`);
    const rows = collectors.map(({ name, every, minAge, grace, maxDeletes, maxDeletePercent, dryRun, namespaces }) => [
      name,
      every,
      minAge,
      grace,
      dryRun ? 'dry run' : `${maxDeletes}${maxDeletePercent === null ? '' : ` or ${maxDeletePercent}%`}`,
      [
        namespaces.include.join(', '),
        namespaces.exclude.length > 0 ? ` except ${namespaces.exclude.join(', ')}` : '',
        namespaces.selector && ` where ${namespaces.selector}`,
      ].join(''),
    ]);
    if (rows.length > 0)
      process.stdout.write(`\n${table(['COLLECTOR', 'EVERY', 'MIN-AGE', 'GRACE', 'MAX-DELETES', 'NAMESPACES'], rows)}`);
  }
  return Promise.resolve(EXIT.done);
}
