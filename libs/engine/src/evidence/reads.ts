import { mapLimit } from '#async';
import { isFault, matchesSelector, parseSelector, qualifiedPlural, type CallOptions, type Resource } from '#kube';
import { inSpan, type Attributes } from '#telemetry';
import { expandKinds, readsWhole, type BoundSource } from '../prepare.js';
import type { Snapshot } from './source.js';

/** Stands for all namespaces together, and for the one place of a cluster-scoped kind. */
export const EVERYWHERE = '';

export function listAttributes(cluster: string, resource: Resource, namespace: string | undefined): Attributes {
  return {
    'k8s.cluster.name': cluster,
    'k8s.namespace.name': namespace,
    'gleaner.resource': qualifiedPlural(resource),
  };
}

export async function readOne(
  bound: BoundSource,
  place: string,
  name: string,
  options: CallOptions,
): Promise<Snapshot> {
  const { source, cluster, resource } = bound;
  const snapshot = { size: 0 };
  if (!resource) return snapshot;
  try {
    const whole = readsWhole(source.spec, resource);
    const object = await cluster.get({ resource, namespace: place || undefined, name }, { ...options, whole });
    if (object && matchesSelector(parseSelector(source.spec.selector ?? ''), object.metadata.labels)) {
      source.add(snapshot, object, resource);
    }
  } catch (error) {
    if (!(bound.forbiddenIsEmpty && isFault(error, 'forbidden'))) throw error;
  }
  return snapshot;
}

/** One list fills the snapshots of all `places`: a list of that namespace, or for several a list of the cluster. */
export async function readList(
  bound: BoundSource,
  places: readonly string[],
  options: CallOptions,
): Promise<Map<string, Snapshot>> {
  const { source, cluster } = bound;
  const { kind, selector } = source.spec;
  const namespace = places.length === 1 ? places[0] || undefined : undefined;
  let snapshots = new Map<string, Snapshot>();
  const reset = (): void => void (snapshots = new Map(places.map((place) => [place, { size: 0 }])));
  reset();

  const list = (resource: Resource, alone: boolean): Promise<void> =>
    inSpan(
      'list',
      { ...listAttributes(cluster.name, resource, namespace), 'gleaner.role': source.spec.role },
      async (span) => {
        const query = { namespace, selector, whole: readsWhole(source.spec, resource) };
        let count = 0;
        for await (const page of cluster.list(resource, query, { ...options, prepaid: alone && options.prepaid })) {
          // With several kinds in one snapshot the earlier pages stay: more objects in use can only keep more.
          if (page.restarted && alone) reset();
          count += page.items.length;
          for (const object of page.items) {
            const snapshot = snapshots.get((places.length === 1 ? places[0] : object.metadata.namespace) ?? EVERYWHERE);
            if (snapshot) source.add(snapshot, object, resource);
          }
        }
        span.setAttribute('gleaner.objects', count);
      },
    );

  if ('matches' in kind) {
    // Discovered now, so that a kind installed since the sweep began is read too.
    const { resources, unavailable } = await expandKinds(cluster, kind);
    if (unavailable[0]) throw unavailable[0];
    const wanted = resources.filter((resource) => resource.namespaced || places.includes(EVERYWHERE));
    // What a verdict most depends on is read last, and so is freshest: whole objects, and of those the core kinds.
    const whole = wanted.filter((resource) => readsWhole(source.spec, resource)).reverse();
    for (const phase of [wanted.filter((resource) => !whole.includes(resource)), whole]) {
      await mapLimit(phase, 4, (resource) => list(resource, false));
    }
  } else if (bound.resource) {
    await list(bound.resource, true);
  }
  return snapshots;
}
