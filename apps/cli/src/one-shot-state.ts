import type { Brakes, Cooldowns } from '#engine';
import { isFault } from '#kube';
import { brakesFor, cooldownsFor, type StateStore } from '#state';
import type { Logger } from '#telemetry';

// A person who runs one command may have no rights in the service's namespace, or there may be no service.

/** The service's pauses and holds stop `sweep` too, wherever it may read them. */
export function oneShotBrakes(
  state: StateStore,
  collector: string,
  sweep: string,
  force: boolean,
  log: Logger,
): Brakes {
  const brakes = brakesFor(state, collector, sweep, force);
  let readable: boolean | undefined;
  return {
    async engaged(maxAgeMs) {
      if (readable === false) return undefined;
      try {
        const reason = await brakes.engaged(maxAgeMs);
        readable = true;
        return reason;
      } catch (error) {
        if (readable || !isFault(error, 'forbidden')) throw error;
        readable = false;
        log.warn(
          { collector, cause: error.message },
          "the service's pauses and holds cannot be seen, and do not apply",
        );
        return undefined;
      }
    },
  };
}

/** For commands that only read: cooldowns that they may not see are taken to be none. */
export function visibleCooldowns(state: StateStore, collector: string): Cooldowns {
  const cooldowns = cooldownsFor(state, collector);
  return {
    begin: () => Promise.resolve(undefined),
    read: () =>
      cooldowns.read().catch((error: unknown) => {
        if (isFault(error, 'forbidden')) return new Map<string, number>();
        throw error;
      }),
  };
}
