import { listAt, stringAt, timeAt, type KubeObject } from '#engine';

export interface Finish {
  outcome: 'succeeded' | 'failed';
  /** Undefined when the object does not say. */
  at: number | undefined;
}

/** A kubelet that lost a container reports the start of 1970. */
function latest(times: readonly (number | undefined)[]): number | undefined {
  return times.reduce<number>((most, time) => Math.max(most, time ?? 0), 0) || undefined;
}

/** The status cannot have been written before the finish that it reports. */
function lastStatusWrite({ metadata }: KubeObject): number | undefined {
  const writes = listAt(metadata, 'managedFields').filter((entry) => stringAt(entry, 'subresource') === 'status');
  return latest(writes.map((entry) => timeAt(entry, 'time')));
}

const changedAt = (condition: unknown): number | undefined => timeAt(condition, 'lastTransitionTime');

function marksTheEnd(condition: unknown): boolean {
  const type = stringAt(condition, 'type');
  const status = stringAt(condition, 'status');
  return type === 'DisruptionTarget' ? status === 'True' : type?.endsWith('Ready') === true && status === 'False';
}

export function finishOfPod(pod: KubeObject): Finish | undefined {
  const phase = stringAt(pod, 'status', 'phase');
  if (phase !== 'Succeeded' && phase !== 'Failed') return undefined;
  const endsOf = (field: string): (number | undefined)[] =>
    listAt(pod, 'status', field).map((container) => timeAt(container, 'state', 'terminated', 'finishedAt'));
  const conditions = listAt(pod, 'status', 'conditions').filter(marksTheEnd);
  const end = latest([...endsOf('containerStatuses'), ...conditions.map(changedAt)]);
  // An init container alone may have ended weeks before the pod did.
  const at = end && latest([end, ...endsOf('initContainerStatuses'), ...endsOf('ephemeralContainerStatuses')]);
  return { outcome: phase === 'Succeeded' ? 'succeeded' : 'failed', at: at ?? lastStatusWrite(pod) };
}

/** Never by the counters: a Job with a failed pod may be about to try again. */
export function finishOfJob(job: KubeObject): Finish | undefined {
  const holds = (type: string): unknown =>
    listAt(job, 'status', 'conditions').find(
      (condition) => stringAt(condition, 'type') === type && stringAt(condition, 'status') === 'True',
    );
  const failed = holds('Failed');
  const condition = failed ?? holds('Complete');
  if (!condition) return undefined;
  const at = latest([changedAt(condition), timeAt(job, 'status', 'completionTime')]) ?? lastStatusWrite(job);
  return { outcome: failed ? 'failed' : 'succeeded', at };
}
