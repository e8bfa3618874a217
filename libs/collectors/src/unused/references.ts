import { isList, isRecord, listAt, sameKind, stringAt, valueAt, type KubeObject, type Resource } from '#engine';
import { WORKLOADS } from '../workloads.js';
import { ANYWHERE, noteMentions, type Note } from './mentions.js';
import { secretsOfClass } from './storage.js';

/** One object's search for ConfigMaps, or for Secrets. */
interface Search {
  wanted: Resource;
  /** The object's namespace, or `ANYWHERE`. */
  home: string;
  /** A field whose meaning is known names one. */
  use: Note;
  /** Some string could be the name of one. */
  mention: Note;
}

type Reader = (object: KubeObject, search: Search) => void;

function useIn({ home, use }: Search, namespace: string | undefined, name: string | undefined): void {
  if (!name) return;
  if (namespace) use(namespace, name);
  if (!namespace || home !== ANYWHERE) use(home, name);
}

/** Programs such as ingress controllers are told by a flag or a variable what to read through the API. */
function textsGivenTo(key: string, value: unknown): unknown {
  if (key === 'annotations') return value;
  if (!isList(value)) return undefined;
  if (key === 'env') return value.map((variable) => stringAt(variable, 'value'));
  if (key !== 'args' && key !== 'command') return undefined;
  return value.map((word) => (typeof word === 'string' ? word.replace(/^--?[\w.-]+=/, '') : undefined));
}

/**
 * Kubernetes names each such field after the kind that it refers to: `secretKeyRef`, `imagePullSecrets`, `configMap`.
 * Going by that also covers the fields of later releases. A test holds it against the server's OpenAPI.
 */
function readFields(value: unknown, search: Search): void {
  if (isList(value)) for (const item of value) readFields(item, search);
  if (!isRecord(value)) return;
  const word = search.wanted.kind.toLowerCase();
  for (const [key, field] of Object.entries(value)) {
    const lowered = key.toLowerCase();
    if (lowered === `${word}name`) useIn(search, stringAt(value, `${word}Namespace`), stringAt(value, key));
    else if (lowered.includes(word)) {
      for (const ref of [field].flat()) useIn(search, stringAt(ref, 'namespace'), stringAt(ref, 'name'));
    }
    if (typeof field !== 'object') continue;
    // `{ kind, name }`, as in an IngressClass's parameters.
    if (stringAt(field, 'kind') === search.wanted.kind)
      useIn(search, stringAt(field, 'namespace'), stringAt(field, 'name'));
    const texts = textsGivenTo(key, field);
    if (texts !== undefined) noteMentions(texts, [search.home], search.mention);
    readFields(field, search);
  }
}

const body = (object: KubeObject): Record<string, unknown> => ({
  ...object,
  apiVersion: undefined,
  kind: undefined,
  metadata: undefined,
});

const knownFields: Reader = (object, search) => readFields({ ...body(object), status: undefined }, search);

/** Its own name counts too: operators often read the Secret that is named after their resource. */
const anyString: Reader = (object, { home, mention }) =>
  noteMentions([body(object), object.metadata.name, object.metadata.labels], [home], mention);

const storageClass: Reader = (object, search) => {
  if (search.wanted.kind === 'Secret')
    for (const { namespace, name } of secretsOfClass(object)) search.use(namespace, name);
};

/** The right to read one object by name is the only trace that many programs leave. */
const role: Reader = (object, { wanted, home, use }) => {
  for (const rule of listAt(object, 'rules')) {
    if (!listAt(rule, 'resources').some((plural) => plural === wanted.plural || plural === '*')) continue;
    for (const name of listAt(rule, 'resourceNames')) if (typeof name === 'string') use(home, name);
  }
};

/** In place of a name: every object of the namespace. */
export const EVERY_NAME = '*';
/** In place of a name: every object with this label. */
export const labelled = (key: string, value: string): string => `${key}=${value}`;

/** A binding whose parameters are missing can refuse every write that its policy matches. */
const policyBinding: Reader = (object, { wanted, use }) => {
  const ref = valueAt(object, 'spec', 'paramRef');
  const namespace = stringAt(ref, 'namespace') || ANYWHERE;
  const name = stringAt(ref, 'name');
  if (name) use(namespace, name);
  if (!ref || name || wanted.kind !== 'ConfigMap') return;
  // Whatever a selector matches has its first label. One without labels may match anything.
  const labels = valueAt(ref, 'selector', 'matchLabels');
  const [label] = Object.entries(isRecord(labels) ? labels : {});
  use(namespace, label ? labelled(label[0], String(label[1])) : EVERY_NAME);
};

const READERS = new Map<string, Reader>([
  ...WORKLOADS.map(({ resource }): [string, Reader] => [`${resource.group}/${resource.plural}`, knownFields]),
  ['/pods', knownFields],
  ['/podtemplates', knownFields],
  // What a StatefulSet or DaemonSet rolls back to.
  ['apps/controllerrevisions', knownFields],
  ['/serviceaccounts', knownFields],
  ['/persistentvolumes', knownFields],
  ['/persistentvolumeclaims', knownFields],
  ['networking.k8s.io/ingresses', knownFields],
  ['networking.k8s.io/ingressclasses', knownFields],
  ['storage.k8s.io/volumeattachments', knownFields],
  ['storage.k8s.io/storageclasses', storageClass],
  ['storage.k8s.io/volumeattributesclasses', anyString],
  ['rbac.authorization.k8s.io/roles', role],
  ['rbac.authorization.k8s.io/clusterroles', role],
  ['admissionregistration.k8s.io/validatingadmissionpolicybindings', policyBinding],
  ['admissionregistration.k8s.io/mutatingadmissionpolicybindings', policyBinding],
]);

/** The groups whose fields are known. Any other, such as the Gateway API's, is searched string by string. */
const KNOWN_GROUPS = new Set([
  ...['', 'apps', 'autoscaling', 'batch', 'policy'],
  ...[
    'admissionregistration',
    'apiextensions',
    'apiregistration',
    'certificates',
    'coordination',
    'discovery',
    'flowcontrol.apiserver',
    'networking',
    'node',
    'rbac.authorization',
    'scheduling',
    'storage',
  ].map((name) => `${name}.k8s.io`),
]);

function readerOf({ group, plural }: Resource): Reader | undefined {
  return KNOWN_GROUPS.has(group) ? READERS.get(`${group}/${plural}`) : anyString;
}

/** Whether objects of this kind can name one outside their metadata. */
export function refersPastMetadata(resource: Resource): boolean {
  return readerOf(resource) !== undefined;
}

/** Calls back for everything that an object might mean as the name of a ConfigMap, or of a Secret. */
export function findReferences(object: KubeObject, resource: Resource, wish: Omit<Search, 'home'>): void {
  const { namespace, annotations, ownerReferences = [] } = object.metadata;
  const search = { ...wish, home: namespace ?? ANYWHERE };
  readerOf(resource)?.(object, search);
  noteMentions(annotations, [search.home], search.mention);
  // Deleting an owner would take its dependents with it.
  for (const owner of ownerReferences) if (sameKind(owner, search.wanted)) search.use(search.home, owner.name);
}
