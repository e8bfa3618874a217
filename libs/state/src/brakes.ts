import { truncate, type Brakes, type ObjectReport } from '#engine';
import { ALL, type Hold, type State } from './format.js';
import type { StateStore } from './store.js';

const OBJECTS_IN_A_HOLD = 50;

export function pauseOf(state: State, collector: string): string | undefined {
  if (state.pauseOn(ALL) !== undefined) return 'all collectors are paused';
  return state.pauseOn(collector) === undefined ? undefined : 'the collector is paused';
}

/** `overrule` is `sweep --force`: it passes a hold, and never a pause. */
export function brakesFor(store: StateStore, collector: string, sweep: string, overrule = false): Brakes {
  return {
    async engaged(maxAgeMs) {
      const state = await store.read(maxAgeMs);
      const { hold } = state.of(collector);
      const held = hold && !overrule && hold.exempt !== sweep ? `the collector is held: ${hold.reason}` : undefined;
      return pauseOf(state, collector) ?? held;
    },
  };
}

export function newHold(since: number, reason: string, stale: readonly ObjectReport[]): Hold {
  const objects = stale.slice(0, OBJECTS_IN_A_HOLD).map(({ cluster, kind, namespace, name, reason: why }) => ({
    cluster,
    kind,
    namespace,
    name,
    reason: truncate(why, 200),
  }));
  return { since, reason, stale: stale.length, counted: true, objects };
}
