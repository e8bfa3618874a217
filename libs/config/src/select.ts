import { BUILT_INS, suggestion } from '#collectors';
import type { ConfiguredCollector } from '#engine';
import { ConfigError } from './config-error.js';
import type { Config } from './config.js';

export const BUILT_IN_NAMES = BUILT_INS.map(({ name }) => name);

/** `--collector`: each name picks from the config, or turns on a built-in. With no names, the config's collectors. */
export function selectCollectors(config: Config, names: readonly string[]): Config {
  if (names.length === 0) return config;
  const collectors = [...new Set(names)].map((name): ConfiguredCollector => {
    const configured = config.collectors.find((collector) => collector.name === name);
    if (configured) return configured;
    if (BUILT_IN_NAMES.includes(name)) return config.builtIn(name);
    const known = [...config.collectors.map((collector) => collector.name), ...BUILT_IN_NAMES];
    throw new ConfigError([`unknown collector "${name}"; ${suggestion(name, known)}`]);
  });
  return { ...config, collectors };
}
