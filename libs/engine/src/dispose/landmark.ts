import { isFault, NAMESPACES } from '#kube';
import type { Nominee } from '../nominate.js';
import type { Landmark } from '../ports.js';
import type { Prepared } from '../prepare.js';

/** The namespace that lives exactly as long as its cluster. */
export const CLUSTER_LANDMARK = 'kube-system';

/** Finds, once per namespace, what a restore will recognise the cluster by. */
export class Landmarks {
  private readonly found = new Map<string, Promise<Landmark | undefined>>();

  constructor(
    private readonly prepared: Prepared,
    private readonly signal: AbortSignal | undefined,
  ) {}

  async of({ bound, target }: Nominee): Promise<Landmark | undefined> {
    // A collector that is confined to some namespaces has no right to read any other.
    const namespace = this.prepared.bind(bound.guards.namespaces).getOnly ? target.namespace : CLUSTER_LANDMARK;
    if (namespace === undefined) return undefined;
    const landmark =
      this.found.get(namespace) ??
      bound.cluster.get({ resource: NAMESPACES, name: namespace }, { signal: this.signal }).then(
        (object) => (object?.metadata.uid ? { namespace, uid: object.metadata.uid } : undefined),
        (error: unknown) => {
          if (isFault(error, 'forbidden')) return undefined;
          throw error;
        },
      );
    this.found.set(namespace, landmark);
    return landmark;
  }
}
