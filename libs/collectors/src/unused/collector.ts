import { CONFIG_MAPS, DAY, defineTarget, HOUR, live, SECRETS, stale, type Collector, type Resource } from '#engine';
import { defineBuiltIn } from '../built-in.js';
import { mapOf } from '../fields.js';
import { exemptionOf, SECRET_TYPES_IN_USE } from './exemptions.js';
import { Users } from './users.js';

const MOST_NAMED = 5;

function some(labels: string[]): string {
  const more = labels.length - MOST_NAMED;
  return labels.sort().slice(0, MOST_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function collectorOf(kind: Resource, fieldSelector?: string): Collector {
  const users = new Users(kind);
  const targets = defineTarget({
    kind,
    fieldSelector,
    select: (object) => ({ exemption: exemptionOf(object), labels: object.metadata.labels ?? {} }),
    judge({ exemption, labels }, target, evidence) {
      if (exemption !== undefined) return live(exemption);
      const using = users.of(target, labels, 'use', evidence);
      if (using.length > 0) return live(`it is used by ${some(using)}`);
      const mentioning = users.of(target, labels, 'mention', evidence);
      if (mentioning.length > 0) return live(`its name appears in ${some(mentioning)}`);
      return stale('it is unused: no pod, pod template or other object names it');
    },
  });
  // One job, since an object in any namespace can name a target.
  return { targets: [targets], sources: [users.source], oneJob: true };
}

const defaults = { every: HOUR, grace: 7 * DAY, excludeNamespaces: ['kube-*'] };

export const unusedConfigMaps = defineBuiltIn({
  name: 'unused-configmaps',
  summary: 'ConfigMaps that no object has named for a week',
  defaults,
  options: mapOf({}),
  create: () => collectorOf(CONFIG_MAPS),
});

export const unusedSecrets = defineBuiltIn({
  name: 'unused-secrets',
  summary: 'Secrets that no object has named for a week',
  defaults,
  options: mapOf({}),
  create: () => collectorOf(SECRETS, SECRET_TYPES_IN_USE.map((type) => `type!=${type}`).join(',')),
});
