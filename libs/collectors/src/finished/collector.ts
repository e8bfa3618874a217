import type { z } from 'zod';
import {
  defineTarget,
  formatDuration,
  groupOf,
  keep,
  live,
  MINUTE,
  numberAt,
  PODS,
  sameKind,
  Source,
  stale,
  type Collector,
  type KubeObject,
  type OwnerReference,
  type Resource,
} from '#engine';
import { defineBuiltIn } from '../built-in.js';
import { count, duration, mapOf } from '../fields.js';
import { controllerOf, JOBS } from '../workloads.js';
import { finishOfJob, finishOfPod, type Finish } from './finish.js';

const options = mapOf({
  succeededFor: duration.prefault('1h').describe('How long one that succeeded stays, from its finish.'),
  failedFor: duration.prefault('24h').describe('How long one that failed stays, from its finish.'),
  keepLast: count
    .default(0)
    .describe('How many of the last finished stay, per controller. Those without one count per namespace.'),
});

interface Finishing {
  kind: Resource;
  fieldSelector?: string;
  finishOf: (object: KubeObject) => Finish | undefined;
  /** Why removing it is someone else's business. It also runs on metadata alone. */
  leftAlone: (object: KubeObject) => string | undefined;
}

interface Finished extends Finish {
  name: string;
  controller: OwnerReference | undefined;
}

const belongsTo = ({ kind, name }: OwnerReference): string => `it is left to its controller, ${kind} ${name}`;

/** Names break ties, so that exactly `keepLast` stay. */
const isLater = (a: Finished, b: Finished): boolean => (a.at === b.at ? a.name > b.name : (a.at ?? 0) > (b.at ?? 0));

function isAmongLast(most: number, own: Finished, siblings: readonly Finished[]): boolean {
  let later = 0;
  return !siblings.some((other) => isLater(other, own) && ++later >= most);
}

function collectorOf(finishing: Finishing, { succeededFor, failedFor, keepLast }: z.output<typeof options>): Collector {
  const { kind, fieldSelector, finishOf, leftAlone } = finishing;
  const read = (object: KubeObject): Finished | string => {
    const finish = finishOf(object);
    if (!finish) return 'it has not finished';
    return leftAlone(object) ?? { ...finish, name: object.metadata.name, controller: controllerOf(object) };
  };

  const siblings = new Source({
    kind,
    role: 'context',
    whole: true,
    digest(object) {
      const finished = read(object);
      return typeof finished === 'string' || object.metadata.deletionTimestamp ? undefined : finished;
    },
    keys: (object) => [controllerOf(object)?.uid ?? ''],
  });

  const targets = defineTarget({
    kind,
    fieldSelector,
    whole: true,
    mayBeStale: (object) => leftAlone(object) === undefined,
    select: read,
    judge(finished, { namespace }, evidence) {
      if (typeof finished === 'string') return live(finished);
      const { outcome, at, controller } = finished;
      if (at === undefined) return keep(`in doubt: it ${outcome}, but does not say when`);
      const since = Math.max(0, evidence.now - at);
      const limit = outcome === 'succeeded' ? succeededFor : failedFor;
      const ended = `it ${outcome} ${formatDuration(since)} ago`;
      const setting = `${outcome}For is ${formatDuration(limit)}`;
      if (since < limit) return live(`${ended}, and ${setting}`);
      if (keepLast > 0 && isAmongLast(keepLast, finished, evidence.find(siblings, namespace, controller?.uid ?? ''))) {
        const group = controller ? `of ${controller.kind} ${controller.name}` : 'without a controller';
        return live(`${ended}, and is among the last ${keepLast} ${group} (keepLast)`);
      }
      return stale(`${ended}, and ${setting}`);
    },
  });
  return { targets: [targets], sources: keepLast > 0 ? [siblings] : [] };
}

const pods: Finishing = {
  kind: PODS,
  fieldSelector: 'status.phase!=Pending,status.phase!=Running,status.phase!=Unknown',
  finishOf: finishOfPod,
  leftAlone(pod) {
    if (pod.metadata.annotations?.['kubernetes.io/config.mirror']) return "it mirrors a kubelet's static pod";
    const controller = controllerOf(pod);
    // Every custom group has a dot, and no group of Kubernetes' own pod controllers has.
    const keepsItsOwn = controller && (sameKind(controller, JOBS) || groupOf(controller.apiVersion).includes('.'));
    return keepsItsOwn ? belongsTo(controller) : undefined;
  },
};

const jobs: Finishing = {
  kind: JOBS,
  finishOf: finishOfJob,
  leftAlone(job) {
    const controller = controllerOf(job);
    if (controller) return belongsTo(controller);
    return numberAt(job, 'spec', 'ttlSecondsAfterFinished') === undefined
      ? undefined
      : 'it is left to its ttlSecondsAfterFinished';
  },
};

export const finishedPods = defineBuiltIn({
  name: 'finished-pods',
  summary: 'Pods that succeeded, failed or were evicted some time ago',
  defaults: { every: 5 * MINUTE },
  options,
  create: (given) => collectorOf(pods, given),
});

export const finishedJobs = defineBuiltIn({
  name: 'finished-jobs',
  summary: 'Jobs that completed or failed some time ago, and that nothing else removes',
  defaults: { every: 5 * MINUTE },
  options,
  create: (given) => collectorOf(jobs, given),
});
