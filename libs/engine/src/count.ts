import { applyGrace } from './grace.js';
import { nominate, type NominateOptions } from './nominate.js';
import type { GraceMarks } from './ports.js';
import type { Prepared } from './prepare.js';
import { reportOn, type ObjectReport } from './report.js';
import { surpriseIn } from './surprises.js';

export interface Count {
  scanned: number;
  /** What would go. */
  stale: ObjectReport[];
  /** For each of them, the namespace of its job. */
  placeOfStale: string[];
  /** Why that calls for a hold. */
  surprise: string | undefined;
  problems: Error[];
}

/** Judges a whole collector and deletes nothing: for the cases where the service must know the total first. */
export async function countStale(prepared: Prepared, options: NominateOptions & { marks: GraceMarks }): Promise<Count> {
  const everything = { namespace: undefined };
  const nomination = await nominate(prepared, everything, options);
  await applyGrace(nomination, everything, options.marks);
  const { nominees, scanned, problems } = nomination;
  return {
    scanned,
    problems,
    stale: nominees.map(({ target, verdict }) => reportOn(target, 'would-delete', verdict.reason)),
    placeOfStale: nominees.map(({ bound, target }) => (bound.perNamespace ? (target.namespace ?? '') : '')),
    surprise: await surpriseIn(nomination, { signal: options.signal }),
  };
}
