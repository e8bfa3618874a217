import { z } from 'zod';
import { groupBy, mapLimit } from '#async';
import type { ConfiguredCollector, GraceMarks, Target } from '#engine';
import { Script, type RedisLink } from './redis-link.js';

/** Replaces one namespace's marks ("first seen, last confirmed" by UID). Returns the restarts, then each first time. */
const CONFIRM = new Script(`
local now, patience, result = tonumber(ARGV[1]), tonumber(ARGV[2]), {0}
for index = 5, #ARGV do
  local first, last = string.match(redis.call('HGET', KEYS[1], ARGV[index]) or '', '(%d+) (%d+)')
  local lapsed = last and now - last > patience
  if lapsed then result[1] = result[1] + 1 end
  result[index - 3] = (first and not lapsed) and first or ARGV[1]
end
redis.call('DEL', KEYS[1])
for index = 5, #ARGV do redis.call('HSET', KEYS[1], ARGV[index], result[index - 3] .. ' ' .. ARGV[1]) end
redis.call(#ARGV >= 5 and 'SADD' or 'SREM', KEYS[2], ARGV[4])
redis.call('PEXPIRE', KEYS[1], ARGV[3])
redis.call('PEXPIRE', KEYS[2], ARGV[3])
return result`);

const UNCONFIRMED_PERIODS = 3;
const DAY_MS = 86_400_000;

/** Since when each target has been seen stale. A change to what the collector's verdicts mean starts all anew. */
export class SharedGraceMarks implements GraceMarks {
  /** Marks that began again because they had not been confirmed for three periods. */
  restarted = 0;
  private readonly index: string;
  private readonly patienceMs: number;

  constructor(
    private readonly link: RedisLink,
    { name, verdictFingerprint, settings }: ConfiguredCollector,
  ) {
    this.index = link.key('grace', name, verdictFingerprint);
    this.patienceMs = UNCONFIRMED_PERIODS * settings.every;
  }

  async confirm(
    namespace: string | undefined,
    stale: readonly Target[],
    now: number,
  ): Promise<ReadonlyMap<string, number>> {
    const byNamespace = groupBy(stale, (target) => namespace ?? target.namespace ?? '');
    const places =
      namespace === undefined ? new Set([...byNamespace.keys(), ...(await this.namespaces())]) : [namespace];
    const since = new Map<string, number>();
    await mapLimit([...places], 16, async (place) => {
      const uids = (byNamespace.get(place) ?? []).map(({ uid }) => uid);
      const args = [now, this.patienceMs, this.patienceMs + DAY_MS, place, ...uids];
      const [restarted = 0, ...firsts] = z
        .array(z.coerce.number())
        .parse(await this.link.run(CONFIRM, [this.keyOf(place), this.index], args));
      this.restarted += restarted;
      uids.forEach((uid, index) => since.set(uid, firsts[index] ?? now));
    });
    return since;
  }

  async forget({ namespace, uid }: Target): Promise<void> {
    await this.link.atomically((batch) => batch.hdel(this.keyOf(namespace ?? ''), uid).hdel(this.keyOf(''), uid));
  }

  /** Ends the marks in namespaces that get no job, because they have no candidates any more. */
  async keepOnly(namespaces: ReadonlySet<string | undefined>, now: number): Promise<void> {
    if (namespaces.has(undefined)) return;
    for (const place of await this.namespaces()) if (!namespaces.has(place)) await this.confirm(place, [], now);
  }

  private namespaces(): Promise<string[]> {
    return this.link.use((client) => client.smembers(this.index));
  }

  private keyOf(namespace: string): string {
    return `${this.index}:${namespace}`;
  }
}
