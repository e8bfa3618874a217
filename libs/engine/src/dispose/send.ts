import { isFault, KubeError, remains, type CallOptions, type DeleteOptions } from '#kube';
import type { Nominee } from '../nominate.js';

/** The conditions under which a delete may still leave. */
export type Leave = Required<Pick<CallOptions, 'notAfter' | 'stillWanted'>>;

export type Sent =
  | { result: 'deleted' | 'terminating' }
  | { result: 'refused'; objection: string }
  /** Someone deleted it. If an earlier attempt's reply was lost, that was Gleaner. */
  | { result: 'gone' }
  | { result: 'changed' }
  | { result: 'error'; error: unknown };

async function remove(nominee: Nominee, call: CallOptions): Promise<'deleted' | 'terminating'> {
  const { cluster, resource, spec } = nominee.bound;
  const { namespace, name, uid } = nominee.target;
  const { evict, finalizer, gracePeriodSeconds } = spec.removal ?? {};
  const at = { resource, namespace, name };

  if (finalizer !== undefined && nominee.target.finalizers.includes(finalizer)) {
    const finalizers = nominee.target.finalizers.filter((other) => other !== finalizer);
    const { resourceVersion } = nominee.target;
    const patched = await cluster.replaceFinalizers(at, finalizers, { uid, resourceVersion }, call);
    if (nominee.target.terminating) {
      return remains({ ...patched, metadata: { ...patched.metadata, finalizers } }) ? 'terminating' : 'deleted';
    }
    // That write was Gleaner's own, so the verdict still holds for the version that it made.
    nominee.target = {
      ...nominee.target,
      finalizers,
      resourceVersion: patched.metadata.resourceVersion ?? resourceVersion,
    };
  }

  const options: DeleteOptions = {
    // A target that was recreated, adopted or marked since the list fails these, and stays.
    preconditions: { uid, resourceVersion: nominee.target.resourceVersion },
    propagationPolicy: nominee.verdict.propagation ?? 'Background',
    gracePeriodSeconds,
  };
  if (!evict) return cluster.deleteObject(at, options, call);
  await cluster.evictPod(namespace, name, options, call);
  // An eviction's reply does not say whether the pod is gone yet.
  return cluster.get(at).then(
    (pod) => (pod?.metadata.uid === uid ? 'terminating' : 'deleted'),
    () => 'terminating',
  );
}

/** The one place in Gleaner that deletes. It sends once. */
export async function send(nominee: Nominee, leave: Leave): Promise<Sent> {
  try {
    return { result: await remove(nominee, { prepaid: true, ...leave }) };
  } catch (error) {
    if (isFault(error, 'absent')) return { result: 'gone' };
    if (isFault(error, 'conflict')) return { result: 'changed' };
    if (error instanceof KubeError && error.fault === 'disruption-budget') {
      return { result: 'refused', objection: `a PodDisruptionBudget refuses the eviction: ${error.message}` };
    }
    return { result: 'error', error };
  }
}

/** How many requests `send` makes under the permits that were taken for it. */
export function requestsToSend({ bound, target }: Nominee): number {
  return target.finalizers.includes(bound.spec.removal?.finalizer ?? '') ? 2 : 1;
}
