// The field numbers are those of k8s.io/apimachinery's generated.proto files.
import { stringAt } from '../objects.js';
import {
  bytes,
  converted,
  decode,
  flag,
  integer,
  many,
  manyOnDemand,
  message,
  one,
  text,
  textMap,
  unlessEmpty,
  type Fields,
} from './wire.js';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const MAGIC = Buffer.from('k8s\0');

const time = converted(message({ 1: one('seconds', integer) }), ({ seconds }) =>
  typeof seconds === 'number' ? `${new Date(seconds * 1000).toISOString().slice(0, -5)}Z` : undefined,
);

const fieldSet = converted(message({ 1: one('json', text) }), ({ json }): unknown =>
  typeof json === 'string' ? JSON.parse(json) : undefined,
);

const managedFieldsEntry = message({
  1: unlessEmpty('manager'),
  2: unlessEmpty('operation'),
  3: unlessEmpty('apiVersion'),
  4: one('time', time),
  6: unlessEmpty('fieldsType'),
  7: one('fieldsV1', fieldSet),
  8: unlessEmpty('subresource'),
});

const ownerReference = message({
  1: one('kind', text),
  3: one('name', text),
  4: one('uid', text),
  5: one('apiVersion', text),
  6: one('controller', flag),
  7: one('blockOwnerDeletion', flag),
});

const objectMeta = message({
  1: unlessEmpty('name'),
  2: unlessEmpty('generateName'),
  3: unlessEmpty('namespace'),
  4: unlessEmpty('selfLink'),
  5: unlessEmpty('uid'),
  6: unlessEmpty('resourceVersion'),
  7: unlessEmpty('generation', integer),
  8: one('creationTimestamp', time),
  9: one('deletionTimestamp', time),
  10: one('deletionGracePeriodSeconds', integer),
  11: textMap('labels'),
  12: textMap('annotations'),
  13: many('ownerReferences', ownerReference),
  14: many('finalizers', text),
  // Most of a typical object's metadata, and only a user's expression would read it.
  17: manyOnDemand('managedFields', managedFieldsEntry),
});

const listMeta = message({
  2: unlessEmpty('resourceVersion'),
  3: unlessEmpty('continue'),
  4: one('remainingItemCount', integer),
});

const ENVELOPE: Fields = {
  1: one('type', message({ 1: one('apiVersion', text), 2: one('kind', text) })),
  2: one('content', bytes),
  3: unlessEmpty('contentEncoding'),
};

const METADATA_LIST: Fields = {
  1: one('metadata', listMeta),
  2: many('items', message({ 1: one('metadata', objectMeta) })),
};

/**
 * A list of metadata, shaped like its JSON. Undefined for anything else. The envelope states the length of its
 * content, so a reply that ends early is never taken for a shorter list.
 */
export function parseProtobuf(body: Buffer): unknown {
  if (!body.subarray(0, MAGIC.length).equals(MAGIC)) return undefined;
  try {
    const { type, content, contentEncoding } = decode(body.subarray(MAGIC.length), ENVELOPE);
    const kind = stringAt(type, 'kind');
    if (kind !== 'PartialObjectMetadataList' || !Buffer.isBuffer(content) || contentEncoding) return undefined;
    return { apiVersion: stringAt(type, 'apiVersion'), kind, items: [], ...decode(content, METADATA_LIST) };
  } catch {
    return undefined;
  }
}
