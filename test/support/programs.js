import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ROOT } from './paths.js';

/** Each program that the tests, the demo or the benchmark run, and its conda-forge package. */
export const PROGRAMS = {
  etcd: 'etcd',
  etcdctl: 'etcd',
  'kube-apiserver': 'kubernetes-server=1.34',
  kubectl: 'kubernetes-client=1.34',
  'redis-server': 'redis-server',
};

const PREFIX = join(ROOT, '.tools/servers');

function find(name) {
  const folders = [process.env.KUBEBUILDER_ASSETS, join(PREFIX, 'bin'), ...(process.env.PATH ?? '').split(delimiter)];
  return folders
    .filter(Boolean)
    .map((folder) => join(folder, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

export function program(name) {
  const path = find(name);
  if (!path) throw new Error(`${name} is not on PATH or in KUBEBUILDER_ASSETS; "npm test" installs it`);
  return path;
}

/** Installs the missing ones into .tools, or says exactly what to install. */
export function ensurePrograms(names, packageOf = PROGRAMS) {
  const missing = names.filter((name) => !find(name));
  if (missing.length === 0) return;
  const packages = [...new Set(missing.map((name) => packageOf[name]))];
  const installer = ['micromamba', 'mamba', 'conda'].map(find).find(Boolean);
  const advice =
    `${missing.join(', ')} not found. Put them on PATH or in KUBEBUILDER_ASSETS, or install micromamba, mamba or ` +
    `conda and run this again: it then installs ${packages.join(', ')} from conda-forge into .tools`;
  if (!installer) throw new Error(advice);

  console.error(`Installing ${packages.join(', ')} from conda-forge into .tools`);
  const action = existsSync(join(PREFIX, 'conda-meta')) ? 'install' : 'create';
  const args = [action, '--yes', '--quiet', '--prefix', PREFIX, '--override-channels', '--channel', 'conda-forge'];
  spawnSync(installer, [...args, ...packages], { stdio: ['ignore', 2, 2] });
  if (missing.some((name) => !find(name))) throw new Error(`The installation failed. ${advice}`);
}
