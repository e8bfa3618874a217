import { isList, isNamespaceName, isRecord, LAST_APPLIED } from '#engine';

/** In place of a namespace: the name counts in all of them. */
export const ANYWHERE = '*';

export type Note = (namespace: string, name: string) => void;

const OBJECT_NAME = /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/;
const NAMESPACE_KEY = /namespace|^ns$/i;
/** What stands before the slash in `secret/tls` and `$(POD_NAMESPACE)/tls`. */
const OWN_NAMESPACE = /^(secrets?|configmaps?|cm|\$.*)$/i;
const MOST_NAMESPACES = 8;
const LONGEST_TEXT = 16_384;

function embeddedJson(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Notes `name`, `namespace/name`, and lists of them with commas or in JSON. */
function noteText(text: string, namespaces: readonly string[], note: Note): void {
  if (text.length > LONGEST_TEXT) return;
  const json = embeddedJson(text);
  if (json !== undefined) {
    noteMentions(json, namespaces, note);
    return;
  }
  for (const item of text.split(',')) {
    const [first = '', second, ...rest] = item.trim().split('/');
    const name = second ?? first;
    if (rest.length > 1 || !OBJECT_NAME.test(name)) continue;
    if (second !== undefined && isNamespaceName(first)) note(first, name);
    if (second === undefined || OWN_NAMESPACE.test(first)) for (const namespace of namespaces) note(namespace, name);
  }
}

/** Adds the namespaces that a map names, such as `{ name, namespace }`. They also hold for what is nested in it. */
function withNamespacesOf(map: Record<string, unknown>, inherited: readonly string[]): readonly string[] {
  const named = Object.keys(map)
    .filter((key) => NAMESPACE_KEY.test(key))
    .flatMap((key) => map[key])
    .filter((value) => typeof value === 'string')
    .filter(isNamespaceName);
  if (named.length === 0) return inherited;
  const all = [...new Set([...inherited, ...named])];
  return all.length > MOST_NAMESPACES || all.includes(ANYWHERE) ? [ANYWHERE] : all;
}

/**
 * Notes every string in a value that could be an object's name, for fields that nobody can enumerate.
 * The last-applied annotation is passed over: it only repeats the object, as it once was.
 */
export function noteMentions(value: unknown, namespaces: readonly string[], note: Note): void {
  // Without recursion, since a custom resource may nest deeper than the stack.
  const open = [{ value, namespaces }];
  for (let next = open.pop(); next; next = open.pop()) {
    if (typeof next.value === 'string') noteText(next.value, next.namespaces, note);
    else if (isList(next.value)) for (const item of next.value) open.push({ value: item, namespaces: next.namespaces });
    else if (isRecord(next.value)) {
      const beside = withNamespacesOf(next.value, next.namespaces);
      for (const [key, field] of Object.entries(next.value)) {
        if (key !== LAST_APPLIED) open.push({ value: field, namespaces: beside });
      }
    }
  }
}
