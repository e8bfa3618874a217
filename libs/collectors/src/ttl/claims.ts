import { listAt, PODS, Source, stringAt, valueAt, type Evidence, type Target } from '#engine';
import { WORKLOADS } from '../workloads.js';

export type ClaimUse = 'mounted' | 'referenced' | 'unused';

/** What a rule sees as `_context` on a PersistentVolumeClaim. */
export function claimContext(use: ClaimUse): Record<string, boolean> {
  return { pvc_is_not_mounted: use !== 'mounted', pvc_is_not_referenced: use === 'unused' };
}

function claimsIn(pod: unknown): string[] {
  return listAt(pod, 'spec', 'volumes').flatMap(
    (volume) => stringAt(volume, 'persistentVolumeClaim', 'claimName') ?? [],
  );
}

const mounts = new Source({
  kind: PODS,
  role: 'context',
  whole: true,
  digest: () => true,
  keys: (pod) => [
    ...claimsIn(pod),
    ...listAt(pod, 'spec', 'volumes')
      .filter((volume) => valueAt(volume, 'ephemeral') !== undefined)
      .map((volume) => `${pod.metadata.name}-${stringAt(volume, 'name') ?? ''}`),
  ],
});

/** No name holds a `#`, so it can stand for a StatefulSet's ordinal. */
const ORDINAL = '-#';

const templates = WORKLOADS.map(
  ({ resource, template }) =>
    new Source({
      kind: resource,
      role: 'context',
      whole: true,
      digest: () => true,
      keys: (workload) => [
        ...claimsIn(valueAt(workload, ...template)),
        ...listAt(workload, 'spec', 'volumeClaimTemplates').map(
          (claim) => `${stringAt(claim, 'metadata', 'name') ?? ''}-${workload.metadata.name}${ORDINAL}`,
        ),
      ],
    }),
);

export const CLAIM_SOURCES = [mounts, ...templates];

export function useOfClaim({ namespace, name }: Target, evidence: Evidence): ClaimUse {
  if (evidence.find(mounts, namespace, name).length > 0) return 'mounted';
  const keys = [name, name.replace(/-\d+$/, ORDINAL)];
  const referenced = templates.some((source) => keys.some((key) => evidence.find(source, namespace, key).length > 0));
  return referenced ? 'referenced' : 'unused';
}
