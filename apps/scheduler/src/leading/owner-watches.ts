import { Lifetime } from '#async';
import { placesOf, type BoundSource, type Prepared } from '#engine';
import type { Cluster } from '#kube';
import { FaultLog, messageOf } from '#telemetry';
import type { CollectorContext } from './context.js';

/** Watches a collector's owners, metadata only. Watches only wake: the timer remains the guarantee. */
export class OwnerWatches {
  private readonly running = new Map<string, { cluster: Cluster; lifetime: Lifetime }>();

  constructor(
    private readonly context: CollectorContext,
    private readonly wake: (namespace: string | undefined) => void,
  ) {}

  /** Brings the watches in line with the collector's present kinds and clusters. */
  follow(prepared: Prepared): void {
    if (!this.context.configured.settings.watch) return;
    const wanted = new Set<string>();
    for (const bound of prepared.sources) {
      const { source, cluster, resource } = bound;
      if (!resource || source.wakeOn.length === 0) continue;
      for (const namespace of placesOf(prepared, bound)) {
        const key = JSON.stringify([
          cluster.name,
          resource,
          namespace,
          source.spec.selector,
          source.spec.place,
          source.wakeOn,
        ]);
        wanted.add(key);
        // A cluster is opened anew when its credentials rotate.
        if (this.running.get(key)?.cluster === cluster) continue;
        this.running.get(key)?.lifetime.end();
        this.running.set(key, { cluster, lifetime: this.start(prepared, bound, namespace) });
      }
    }
    for (const [key, { lifetime }] of this.running) {
      if (wanted.has(key)) continue;
      lifetime.end();
      this.running.delete(key);
    }
  }

  private start(
    prepared: Prepared,
    { source, cluster, resource, label }: BoundSource,
    namespace: string | undefined,
  ): Lifetime {
    const lifetime = new Lifetime(this.context.signal);
    if (!resource) return lifetime;
    const faults = new FaultLog(this.context.runtime.log, `the watch of ${label} for ${prepared.configured.name}`);
    const besideTarget = resource.namespaced && (source.spec.place ?? 'beside-target') === 'beside-target';
    const ownJobs = besideTarget && !prepared.isOneJob && prepared.targets.every(({ perNamespace }) => perNamespace);
    void cluster.watch(
      resource,
      { namespace, selector: source.spec.selector },
      {
        signal: lifetime.signal,
        types: source.wakeOn,
        onChange: (_, { metadata }) => {
          faults.recovered();
          if (!ownJobs) this.wake(undefined);
          else if (prepared.scope.admitsName(metadata.namespace ?? '')) this.wake(metadata.namespace);
        },
        onStart: ({ afterGap }) => {
          faults.recovered();
          if (afterGap) this.wake(undefined);
        },
        onError: (error) => faults.failed(messageOf(error)),
      },
    );
    return lifetime;
  }
}
