import { ALL } from './format.js';
import type { StateStore } from './store.js';

/** A request that does not fit the present state, such as approving a collector that is not held. */
export class ControlError extends Error {}

export async function pause(store: StateStore, name: string, note = ''): Promise<void> {
  await store.update((state) => {
    const since = new Date(store.cluster.now()).toISOString();
    if (note !== '' || state.pauseOn(name) === undefined) state.setPause(name, `${since} ${note}`.trim());
  });
}

/** Never approves. Returns what still stops the collector, or for `all` the collectors that stay paused. */
export function resume(
  store: StateStore,
  name: string,
): Promise<{ wasPaused: boolean; stillPaused: string[]; held: boolean }> {
  return store.update((state) => {
    const wasPaused = state.pauseOn(name) !== undefined;
    state.setPause(name, undefined);
    const stillPaused = state.pauses.filter((paused) => name === ALL || paused === ALL);
    const { hold } = state.of(name);
    return { wasPaused, stillPaused, held: hold !== undefined && hold.approved === undefined };
  });
}

/** Allows what the hold recorded, or `limit` of it, in one freshly judged sweep. Returns how many that is. */
export function approve(store: StateStore, name: string, limit = Infinity): Promise<number> {
  return store.update((state) => {
    const { hold } = state.of(name);
    if (!hold) throw new ControlError(`${name} is not held, so there is nothing to approve`);
    const approved = Math.min(limit, hold.stale);
    state.set(name, { hold: { ...hold, approved } });
    return approved;
  });
}
