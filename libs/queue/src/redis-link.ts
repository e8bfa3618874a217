import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Redis, type RedisOptions } from 'ioredis';
import { backoffMs } from '#async';
import { describeFileError } from '#kube';
import { messageOf, SettingError, withoutCredentials } from '#telemetry';

export interface RedisSettings {
  url: string;
  password?: string;
  sentinelPassword?: string;
  prefix: string;
  caFile?: string;
  sentinel?: { name: string; addresses: readonly string[] };
}

export class Script {
  readonly sha: string;

  constructor(readonly lua: string) {
    this.sha = createHash('sha1').update(lua).digest('hex');
  }
}

const COMMAND_TIMEOUT_MS = 5000;
/** Longer than a worker's blocking read. A peer that is silent for this long is gone, even if no reset says so. */
const SILENCE_MS = 15_000;

function decoded(part: string): string | undefined {
  try {
    return decodeURIComponent(part) || undefined;
  } catch {
    return part;
  }
}

function readCa(file: string | undefined): Buffer | undefined {
  try {
    return file === undefined ? undefined : readFileSync(file);
  } catch (error) {
    throw new SettingError(`cannot read redis.caFile ${file ?? ''}: ${describeFileError(error)}`);
  }
}

function optionsOf(settings: RedisSettings): RedisOptions {
  const url = URL.parse(settings.url);
  if (!url || !/^rediss?:$/.test(url.protocol) || !url.hostname || !/^(\/\d*)?$/.test(url.pathname) || url.hash) {
    throw new SettingError(
      'GLEANER_REDIS_URL must look like redis://[user:password@]host:port[/database], or rediss://',
    );
  }
  const bare = (host: string): string => host.replace(/^\[|\]$/g, '');
  const host = bare(url.hostname);
  const named = !settings.sentinel && !/^[\d.]+$|:/.test(host);
  const tls =
    url.protocol === 'rediss:' ? { ca: readCa(settings.caFile), ...(named ? { servername: host } : {}) } : undefined;
  const retry = (attempt: number): number => backoffMs(attempt, 100, 1000);
  const common: RedisOptions = {
    username: decoded(url.username),
    password: settings.password ?? decoded(url.password),
    db: Number(url.pathname.slice(1)),
    tls,
    connectTimeout: COMMAND_TIMEOUT_MS,
    socketTimeout: SILENCE_MS,
    retryStrategy: retry,
    // After a failover the old master answers like this, on a connection that otherwise looks healthy.
    reconnectOnError: (error) => /^(READONLY|UNBLOCKED)/.test(error.message),
  };
  if (!settings.sentinel) return { ...common, host, port: Number(url.port || 6379) };
  return {
    ...common,
    name: settings.sentinel.name,
    sentinels: settings.sentinel.addresses.map((address) => {
      const colon = address.lastIndexOf(':');
      return { host: bare(address.slice(0, colon)), port: Number(address.slice(colon + 1)) };
    }),
    sentinelPassword: settings.sentinelPassword,
    sentinelRetryStrategy: retry,
    sentinelCommandTimeout: COMMAND_TIMEOUT_MS,
    enableTLSForSentinelMode: tls !== undefined,
    sentinelTLS: tls,
    failoverDetector: true,
  };
}

/** The connection to Redis. It reconnects for ever, and meanwhile its commands fail at once instead of queueing. */
export class RedisLink {
  readonly client: Redis;
  /** Starts every key. In braces, so that scripts also work where keys are sharded. */
  readonly prefix: string;
  /** Safe to show. */
  readonly address: string;
  private readonly options: RedisOptions;
  private lastError: string | undefined;

  constructor(settings: RedisSettings, namespace: string) {
    this.options = optionsOf(settings);
    this.prefix = `{${settings.prefix}:${namespace}}`;
    const { sentinel } = settings;
    this.address = sentinel
      ? `${sentinel.name} (sentinels ${sentinel.addresses.join(', ')})`
      : withoutCredentials(settings.url);
    this.client = new Redis({
      ...this.options,
      commandTimeout: COMMAND_TIMEOUT_MS,
      enableOfflineQueue: false,
      // A command sent again long after its caller gave up could book permits or budget for nobody.
      maxRetriesPerRequest: 0,
    });
    this.client.on('error', (error: unknown) => (this.lastError = messageOf(error)));
    this.client.on('ready', () => (this.lastError = undefined));
  }

  key(...parts: string[]): string {
    return [this.prefix, ...parts].join(':');
  }

  /** A BullMQ worker needs a connection whose commands wait for Redis to come back. */
  patientClient(): Redis {
    return new Redis({ ...this.options, maxRetriesPerRequest: null }).on('error', () => undefined);
  }

  /** Runs commands, and words their failure. ioredis attaches the command, password included, to its own errors. */
  async use<T>(commands: (client: Redis) => Promise<T>): Promise<T> {
    try {
      return await commands(this.client);
    } catch (error) {
      const cause = this.client.status === 'ready' ? messageOf(error) : (this.lastError ?? 'not connected');
      // eslint-disable-next-line preserve-caught-error
      throw new Error(`cannot use Redis at ${this.address}: ${cause}`);
    }
  }

  run(script: Script, keys: readonly string[], args: readonly (string | number)[]): Promise<unknown> {
    const all = [...keys, ...args].map(String);
    return this.use((client) =>
      client.call('evalsha', [script.sha, keys.length, ...all]).catch((error: unknown) => {
        if (!messageOf(error).startsWith('NOSCRIPT')) throw error;
        return client.call('eval', [script.lua, keys.length, ...all]);
      }),
    );
  }

  /** Runs commands as one transaction. */
  async atomically(add: (batch: ReturnType<Redis['pipeline']>) => unknown): Promise<unknown[]> {
    return this.use(async (client) => {
      const batch = client.multi();
      add(batch);
      return ((await batch.exec()) ?? []).map(([error, result]) => {
        if (error) throw error;
        return result;
      });
    });
  }

  /** Fails unless Redis answers. While the first connection is being made, it waits for that. */
  async ping(): Promise<void> {
    const { client } = this;
    if (client.status !== 'ready' && this.lastError === undefined) {
      await new Promise<void>((resolve) => {
        const done = (): void => {
          clearTimeout(timer);
          client.off('ready', done).off('error', done);
          resolve();
        };
        const timer = setTimeout(done, COMMAND_TIMEOUT_MS);
        client.on('ready', done).on('error', done);
      });
    }
    await this.use((redis) => redis.ping());
  }

  /** True for one caller, among all processes, in each span of this length. */
  async takeTurn(name: string, seconds: number): Promise<boolean> {
    return (await this.use((client) => client.set(this.key('turn', name), 1, 'EX', seconds, 'NX'))) !== null;
  }

  /** A warning, if Redis may drop keys under memory pressure. */
  async evictionWarning(): Promise<string | undefined> {
    const policy = /maxmemory_policy:(\S+)/.exec(await this.use((client) => client.info('memory')))?.[1];
    if (policy === undefined || policy === 'noeviction') return undefined;
    return `Redis has the eviction policy ${policy}, which can lose jobs; set maxmemory-policy to noeviction`;
  }

  close(): void {
    this.client.disconnect();
  }
}
