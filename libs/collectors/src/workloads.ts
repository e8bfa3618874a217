import { defineResource, type KubeObject, type OwnerReference, type Resource } from '#engine';

export const JOBS = defineResource('batch/v1', 'Job', 'jobs');
export const CLAIMS = defineResource('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims');

/** Kubernetes' own kinds that make pods, each with the path to its pod template. */
export const WORKLOADS: readonly { resource: Resource; template: readonly string[] }[] = [
  { resource: defineResource('apps/v1', 'Deployment', 'deployments'), template: ['spec', 'template'] },
  { resource: defineResource('apps/v1', 'ReplicaSet', 'replicasets'), template: ['spec', 'template'] },
  { resource: defineResource('apps/v1', 'StatefulSet', 'statefulsets'), template: ['spec', 'template'] },
  { resource: defineResource('apps/v1', 'DaemonSet', 'daemonsets'), template: ['spec', 'template'] },
  { resource: JOBS, template: ['spec', 'template'] },
  {
    resource: defineResource('batch/v1', 'CronJob', 'cronjobs'),
    template: ['spec', 'jobTemplate', 'spec', 'template'],
  },
  { resource: defineResource('v1', 'ReplicationController', 'replicationcontrollers'), template: ['spec', 'template'] },
];

export function controllerOf({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}
