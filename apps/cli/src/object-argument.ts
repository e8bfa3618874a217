import { ConfigError } from '#config';
import type { Cluster, ServedResource } from '#kube';

/** Splits `KIND/NAME`. */
export function parseObjectArgument(argument: string): { kind: string; name: string } {
  const [, kind, name] = /^([^/]+)\/([^/]+)$/.exec(argument) ?? [];
  if (!kind || !name) throw new ConfigError([`expected KIND/NAME, such as configmap/settings, but got "${argument}"`]);
  return { kind, name };
}

/** A kind as kubectl takes it: singular, plural or short, in any case, with its group where that is needed. */
export async function resolveKind(cluster: Cluster, text: string): Promise<ServedResource> {
  const [word = '', ...rest] = text.toLowerCase().split('.');
  const qualifier = rest.join('.');
  const { resources } = await cluster.discovery.catalog();
  const resource = resources.find(({ kind, plural, shortNames, group, apiVersion }) => {
    const versioned = `${apiVersion.slice(apiVersion.indexOf('/') + 1)}.${group}`;
    return [kind.toLowerCase(), plural, ...shortNames].includes(word) && ['', group, versioned].includes(qualifier);
  });
  if (!resource) throw new ConfigError([`the cluster serves no kind "${text}"`]);
  return resource;
}
