import { isRecord, LEASES, numberAt, stringAt, type CallOptions, type Cluster, type KubeObject } from '#kube';

export const LEASE_NAME = 'gleaner';

export function readLease(cluster: Cluster, namespace: string, options: CallOptions): Promise<KubeObject | undefined> {
  return cluster.get({ resource: LEASES, namespace, name: LEASE_NAME }, { ...options, urgent: true, whole: true });
}

export function holderOf(lease: KubeObject | undefined): string | undefined {
  return stringAt(lease, 'spec', 'holderIdentity') || undefined;
}

export function durationOf(lease: KubeObject | undefined): number {
  return (numberAt(lease, 'spec', 'leaseDurationSeconds') ?? 0) * 1000;
}

/** The API server refuses any other precision. */
const microTime = (now: number): string => new Date(now).toISOString().replace('Z', '000Z');

/** The record with `identity` as its holder, as client-go would write it. An empty identity releases it. */
export function heldBy(
  lease: KubeObject | undefined,
  namespace: string,
  identity: string,
  durationMs: number,
  now: number,
): KubeObject {
  const renewing = holderOf(lease) === identity;
  const takingOver = lease !== undefined && !renewing && identity !== '';
  return {
    metadata: lease?.metadata ?? { name: LEASE_NAME, namespace, annotations: { 'gleaner/keep': 'true' } },
    spec: {
      ...(isRecord(lease?.spec) ? lease.spec : {}),
      holderIdentity: identity,
      leaseDurationSeconds: Math.max(1, Math.ceil(durationMs / 1000)),
      acquireTime: (renewing ? stringAt(lease, 'spec', 'acquireTime') : undefined) ?? microTime(now),
      renewTime: microTime(now),
      leaseTransitions: (numberAt(lease, 'spec', 'leaseTransitions') ?? 0) + (takingOver ? 1 : 0),
    },
  };
}
