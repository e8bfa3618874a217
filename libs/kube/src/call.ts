import { KubeError } from './errors.js';
import { PROTOBUF } from './protobuf/messages.js';
import { inCluster, isNamespaceName, isPathSegment, qualifiedPlural, type Resource } from './resource.js';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';

export interface Address {
  resource: Resource;
  /** Absent for a cluster-scoped kind, and for a list of all namespaces. */
  namespace?: string;
  name?: string;
  subresource?: string;
}

/** One request, in the API's own terms. */
export interface Call {
  verb: Verb;
  at: Address | { path: string };
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  body?: unknown;
}

export const METHODS: Record<Verb, string> = {
  get: 'GET',
  list: 'GET',
  watch: 'GET',
  create: 'POST',
  update: 'PUT',
  patch: 'PATCH',
  delete: 'DELETE',
};

const AS_METADATA = 'as=PartialObjectMetadata;g=meta.k8s.io;v=v1';
const AS_METADATA_LIST = 'as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';

export const ACCEPT_METADATA = { accept: `application/json;${AS_METADATA},application/json` };
/** Protobuf is cheaper to write and to read. It is asked for only as this kind, so refusals still come in JSON. */
export const ACCEPT_METADATA_LIST = {
  accept: `${PROTOBUF};${AS_METADATA_LIST},application/json;${AS_METADATA_LIST},application/json`,
};

function addressPath({ resource, namespace, name, subresource }: Address): string {
  let path = `/${resource.group === '' ? 'api' : 'apis'}/${resource.apiVersion}`;
  if (resource.namespaced && (namespace !== undefined || name !== undefined)) {
    if (!isNamespaceName(namespace ?? '')) {
      throw new KubeError('rejected', `${JSON.stringify(namespace ?? '')} is not a valid namespace`);
    }
    path += `/namespaces/${namespace ?? ''}`;
  }
  path += `/${resource.plural}`;
  if (name === undefined) return path;
  if (!isPathSegment(name)) throw new KubeError('rejected', `${JSON.stringify(name)} is not a valid name`);
  return `${path}/${encodeURIComponent(name)}${subresource ? `/${subresource}` : ''}`;
}

export function pathOf({ at, query = {} }: Call): string {
  const pairs = Object.entries(query).flatMap(([key, value]) => (value ? `${key}=${encodeURIComponent(value)}` : []));
  return `${'path' in at ? at.path : addressPath(at)}${pairs.length > 0 ? `?${pairs.join('&')}` : ''}`;
}

/** `list pods in shop`: completes "may not …" and "cannot …". */
export function describeCall({ verb, at }: Call, cluster: string): string {
  const elsewhere = inCluster(cluster);
  if ('path' in at) return `${verb} ${at.path}${elsewhere}`;
  const what = `${qualifiedPlural(at.resource)}${at.subresource ? `/${at.subresource}` : ''}`;
  return `${verb} ${what}${at.resource.namespaced && at.namespace ? ` in ${at.namespace}` : ''}${elsewhere}`;
}
