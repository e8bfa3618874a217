import { formatDuration, keep, live, stale, type Kind } from '#engine';
import { Expression } from './expression.js';
import type { Check, Relation } from './relation.js';
import type { Rule } from './schema.js';

/** With a zone, since `Date.parse` would otherwise guess one, and takes "1" for a date. */
const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

export function expiry({ after, from: fromText }: NonNullable<Rule['expire']>, targetKind: Kind): Relation {
  const from =
    fromText === undefined ? undefined : new Expression(fromText, { object: targetKind }, 'time', ['expire', 'from']);
  const checkOf = (startedAt: number | undefined): Check => {
    return ({ createdAt }, { now }) => {
      const start = startedAt ?? createdAt;
      if (start === undefined) return keep('in doubt: its age is unknown');
      const age = now - start;
      return age >= after
        ? stale(`it is ${formatDuration(age)} old and expires after ${formatDuration(after)}`)
        : live(`it expires in ${formatDuration(after - age)}`);
    };
  };
  const sinceCreation = checkOf(undefined);
  return {
    sources: [],
    expressions: [from],
    checkFor(object) {
      if (!from) return sinceCreation;
      const value = from.value({ object });
      const time =
        value instanceof Date ? value.getTime() : RFC_3339.test(from.text(value)) ? Date.parse(from.text(value)) : NaN;
      if (Number.isNaN(time)) throw from.failure('is not an RFC 3339 time');
      return checkOf(time);
    },
  };
}
