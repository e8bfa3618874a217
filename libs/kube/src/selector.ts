export type Requirement =
  | { key: string; operator: 'exists' | 'absent' }
  | { key: string; operator: 'in' | 'notin'; values: string[] }
  | { key: string; operator: '<' | '>'; bound: number };

export class SelectorError extends Error {}

const NAME = /^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$/;
const PREFIX = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

function checkedKey(key: string): string {
  const slash = key.indexOf('/');
  if (!NAME.test(key.slice(slash + 1)) || (slash >= 0 && !PREFIX.test(key.slice(0, slash)))) {
    throw new SelectorError(`"${key}" is not a label key`);
  }
  return key;
}

export function isLabelValue(value: string): boolean {
  return value === '' || NAME.test(value);
}

function checkedValue(value: string): string {
  if (!isLabelValue(value)) throw new SelectorError(`"${value}" is not a label value`);
  return value;
}

function parseRequirement(text: string): Requirement {
  const set = /^(\S+)\s+(in|notin)\s*\(([^()]*)\)$/.exec(text);
  if (set) {
    const [, key = '', operator, values = ''] = set;
    return {
      key: checkedKey(key),
      operator: operator === 'in' ? 'in' : 'notin',
      values: values.split(',').map((value) => checkedValue(value.trim())),
    };
  }
  const comparison = /^([^\s=!<>]+)\s*(==|!=|=|<|>)\s*(.*)$/.exec(text);
  if (comparison) {
    const [, key = '', operator, value = ''] = comparison;
    if (operator !== '<' && operator !== '>') {
      return { key: checkedKey(key), operator: operator === '!=' ? 'notin' : 'in', values: [checkedValue(value)] };
    }
    if (!/^\d+$/.test(value)) throw new SelectorError(`"${text}" must compare with a whole number`);
    return { key: checkedKey(key), operator, bound: Number(value) };
  }
  const presence = /^(!?)\s*([^\s()=!]+)$/.exec(text);
  if (!presence) throw new SelectorError(`"${text}" is none of key, !key, key=value, key!=value and key in (a,b)`);
  return { key: checkedKey(presence[2] ?? ''), operator: presence[1] ? 'absent' : 'exists' };
}

/** Parses a label selector as `kubectl -l` takes it. */
export function parseSelector(selector: string): Requirement[] {
  if (selector.trim() === '') return [];
  return selector.split(/,(?![^()]*\))/).map((part) => parseRequirement(part.trim()));
}

export function matchesSelector(requirements: readonly Requirement[], labels: Record<string, string> = {}): boolean {
  return requirements.every((requirement) => {
    const value = Object.hasOwn(labels, requirement.key) ? labels[requirement.key] : undefined;
    if (value === undefined) return requirement.operator === 'absent' || requirement.operator === 'notin';
    switch (requirement.operator) {
      case 'exists':
        return true;
      case 'absent':
        return false;
      case 'in':
        return requirement.values.includes(value);
      case 'notin':
        return !requirement.values.includes(value);
      case '<':
        return /^\d+$/.test(value) && Number(value) < requirement.bound;
      case '>':
        return /^\d+$/.test(value) && Number(value) > requirement.bound;
    }
  });
}
