import { z } from 'zod';

// kubectl writes null and "" for what is unset.
const text = z
  .string()
  .nullish()
  .transform((value) => value || undefined);
const listOf = <T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const cluster = z.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': z.boolean().nullish(),
  'tls-server-name': text,
  'proxy-url': text,
  extensions: listOf(z.object({ name: text, extension: z.unknown().optional() })),
});

const exec = z.object({
  apiVersion: text,
  command: z.string(),
  args: listOf(z.coerce.string()),
  env: listOf(z.object({ name: z.string(), value: z.coerce.string() })),
  installHint: text,
  provideClusterInfo: z.boolean().nullish(),
  interactiveMode: text,
});

const user = z.object({
  token: text,
  tokenFile: text,
  'token-file': text,
  username: text,
  password: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  exec: exec.nullish(),
  'auth-provider': z.object({ name: z.string(), config: z.record(z.string(), z.unknown()).nullish() }).nullish(),
  as: text,
  'as-uid': text,
  'as-groups': listOf(z.string()),
  'as-user-extra': z.record(z.string(), z.array(z.string())).nullish(),
});

const name = z.coerce.string();

export const kubeconfigSchema = z.object({
  'current-context': name.nullish(),
  clusters: listOf(z.object({ name, cluster })),
  users: listOf(z.object({ name, user: user.nullish() })),
  contexts: listOf(z.object({ name, context: z.object({ cluster: name, user: name.nullish(), namespace: text }) })),
});

export type Kubeconfig = z.output<typeof kubeconfigSchema>;
export type ClusterEntry = z.output<typeof cluster>;
export type UserEntry = z.output<typeof user>;
export type ExecEntry = z.output<typeof exec>;

export const emptyUser = user.parse({});
export const emptyCluster = cluster.parse({});
