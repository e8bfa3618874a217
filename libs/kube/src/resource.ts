/** A kind as manifests name it. */
export interface Kind {
  readonly apiVersion: string;
  readonly kind: string;
}

/** A kind as the API server serves it. */
export interface Resource extends Kind {
  readonly group: string;
  readonly plural: string;
  readonly namespaced: boolean;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

export function defineResource(apiVersion: string, kind: string, plural: string, namespaced = true): Resource {
  return { apiVersion, kind, plural, namespaced, group: groupOf(apiVersion) };
}

/** Versions are views of the same objects, so they do not count. */
export function sameKind(a: Kind, b: Kind): boolean {
  return a.kind === b.kind && groupOf(a.apiVersion) === groupOf(b.apiVersion);
}

export const NAMESPACES = defineResource('v1', 'Namespace', 'namespaces', false);
export const CONFIG_MAPS = defineResource('v1', 'ConfigMap', 'configmaps');
export const SECRETS = defineResource('v1', 'Secret', 'secrets');
export const PODS = defineResource('v1', 'Pod', 'pods');
export const EVENTS = defineResource('v1', 'Event', 'events');
export const LEASES = defineResource('coordination.k8s.io/v1', 'Lease', 'leases');

/** As kubectl and RBAC errors spell it: `pods`, `ciliumendpoints.cilium.io`. */
export function qualifiedPlural(resource: Pick<Resource, 'group' | 'plural'>): string {
  return resource.group === '' ? resource.plural : `${resource.plural}.${resource.group}`;
}

/** `Pod shop/web-1`, or `Node worker-1`. */
export function describeObject(kind: string, namespace: string | undefined, name: string): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

/** ` in cluster hub`, or nothing for the local one. */
export function inCluster(name: string): string {
  return name === 'local' ? '' : ` in cluster ${name}`;
}

/** The API server's rule for a name in a path. An empty name would address the whole collection. */
export function isPathSegment(name: string): boolean {
  return name !== '' && name !== '.' && name !== '..' && name.length <= 1024 && !/[/%\p{Cc}\p{Cs}]/u.test(name);
}

export function isNamespaceName(name: string): boolean {
  return /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name);
}
