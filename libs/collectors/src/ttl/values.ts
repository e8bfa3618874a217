import { parseDuration } from '#engine';

// The spellings that kube-janitor and Kyverno accept. Each parser returns undefined for any other.

export const FOREVER = Infinity;

/** In milliseconds. Python's `$` lets one line end through, which a YAML block scalar adds. */
export function parseJanitorTtl(text: string): number | undefined {
  if (text.toLowerCase() === 'forever') return FOREVER;
  const ms = /^\d+[smhdw]\n?$/.test(text) ? parseDuration(text.trimEnd()) : undefined;
  return ms === 0 ? FOREVER : ms;
}

/** `Date.UTC` alone would turn February 30 into a day in March. */
function utcTime(match: RegExpExecArray | null): number | undefined {
  if (!match) return undefined;
  const [, year = '', month = '', day = '', hour = '0', minute = '0', second = '0'] = match;
  const two = (digits: string): string => digits.padStart(2, '0');
  const text = `${year}-${two(month)}-${two(day)}T${two(hour)}:${two(minute)}:${two(second)}.000Z`;
  const time = Date.parse(text);
  return year !== '0000' && !Number.isNaN(time) && new Date(time).toISOString() === text ? time : undefined;
}

/** Python's `strptime` needs no leading zeros, and ignores case. */
export function parseJanitorTime(text: string): number | undefined {
  return utcTime(/^(\d{4})-(\d\d?)-(\d\d?)(?:T(\d\d?):(\d\d?)(?::(\d\d?)Z)?)?$/i.exec(text));
}

export function parseKyvernoTime(text: string): number | undefined {
  return utcTime(/^(\d{4})-(\d\d)-(\d\d)(?:T(\d\d)(\d\d)(\d\d)Z)?$/.exec(text));
}
