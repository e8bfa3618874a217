import type { CallOptions } from '#kube';
import { counted } from '#telemetry';
import type { Settings } from './collector.js';
import type { Nomination } from './nominate.js';
import type { BoundSource, Prepared } from './prepare.js';

const STALE_ALLOWED_WHEN_EMPTY = 10;

/** Where an owner is searched: these namespaces, or the whole cluster as `undefined`. */
export function placesOf(prepared: Prepared, { source, resource }: BoundSource): readonly (string | undefined)[] {
  const { place = 'beside-target' } = source.spec;
  if (!resource?.namespaced || place === 'anywhere') return [undefined];
  if (typeof place === 'object') return [place.namespace];
  const fixed = prepared.targets.map(({ spec }) => spec.namespace);
  return fixed.includes(undefined) ? (prepared.scope.listed ?? [undefined]) : [...new Set(fixed)];
}

async function hasAnyObject(prepared: Prepared, bound: BoundSource, options: CallOptions): Promise<boolean> {
  const { source, cluster, resource } = bound;
  if (!resource) return false;
  const filtered = resource.namespaced && (source.spec.place ?? 'beside-target') === 'beside-target';
  const admits = filtered ? await prepared.scope.admitted(cluster, options) : () => true;
  for (const namespace of placesOf(prepared, bound)) {
    for await (const page of cluster.list(
      resource,
      { namespace, selector: source.spec.selector, firstPage: 1 },
      options,
    )) {
      if (page.items.some(({ metadata }) => admits(metadata.namespace ?? ''))) return true;
    }
  }
  return false;
}

const ownersOf = (prepared: Prepared): BoundSource[] =>
  prepared.configured.collector.pace ? [] : prepared.sources.filter(({ source }) => source.spec.role === 'owner');

/** Whether some owner kind has no objects at all, so that the service must count before it deletes. */
export async function lacksOwners(prepared: Prepared, options: CallOptions): Promise<boolean> {
  for (const bound of ownersOf(prepared)) if (!(await hasAnyObject(prepared, bound, options))) return true;
  return false;
}

/** The owner kinds that these nominees were judged by and that have no objects at all, with the nominees of each. */
export async function emptyOwners(
  nomination: Nomination,
  options: CallOptions,
): Promise<{ bound: BoundSource; stale: number }[]> {
  const { prepared, store } = nomination.court;
  const empty = [];
  for (const bound of ownersOf(prepared)) {
    const stale = nomination.nominees.filter(({ needs }) => needs.some((need) => need.bound === bound)).length;
    if (stale > 0 && !store.sawAnyOf(bound) && !(await hasAnyObject(prepared, bound, options)))
      empty.push({ bound, stale });
  }
  return empty;
}

/** The most that may go in one period, out of this many targets. */
export function capOf({ maxDeletes, maxDeletePercent }: Settings, targets: number): number {
  return Math.min(
    maxDeletes,
    maxDeletePercent === undefined ? Infinity : Math.floor((targets * maxDeletePercent) / 100),
  );
}

/** Why a whole collector's count calls for a hold, if it does. */
export async function surpriseIn(nomination: Nomination, options: CallOptions): Promise<string | undefined> {
  const { prepared } = nomination.court;
  const { settings, collector } = prepared.configured;
  const count = nomination.nominees.length;
  if (collector.pace) return undefined;

  for (const { bound, stale } of await emptyOwners(nomination, options)) {
    if (stale <= (bound.source.spec.staleAllowedWhenEmpty ?? STALE_ALLOWED_WHEN_EMPTY)) continue;
    const places = placesOf(prepared, bound).filter(Boolean).join(', ');
    return (
      `${counted(stale, 'object')} would go while there is no ${bound.label} at all${places && ` in ${places}`}${bound.elsewhere}, ` +
      'which is what a wrong setting or an empty restore looks like'
    );
  }
  if (count > settings.maxDeletes)
    return `${counted(count, 'object')} would go, more than maxDeletes (${settings.maxDeletes})`;
  if (count > capOf(settings, nomination.scanned)) {
    return `${count} of ${counted(nomination.scanned, 'target')} would go, more than maxDeletePercent (${settings.maxDeletePercent ?? 0})`;
  }
  return undefined;
}
