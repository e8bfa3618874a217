import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { installFromDebian, UNPACKED_BIN } from './debian.js';
import { ROOT } from './paths.js';

/** Each program that the tests, the demo or the benchmark run, and its conda-forge package. */
export const PROGRAMS = {
  actionlint: 'actionlint',
  'docker-compose': 'docker-compose',
  etcd: 'etcd',
  etcdctl: 'etcd',
  helm: 'kubernetes-helm',
  'kube-apiserver': 'kubernetes-server=1.34',
  'kube-controller-manager': 'kubernetes-server=1.34',
  kubectl: 'kubernetes-client=1.34',
  openssl: 'openssl',
  'redis-cli': 'redis-server',
  'redis-server': 'redis-server',
  'jaeger-all-in-one': 'jaeger',
  prometheus: 'prometheus',
  weed: 'seaweedfs',
};

/** The programs that conda-forge lacks. `unpack` takes the files without setting up the package's daemon. */
export const DEBIAN_PROGRAMS = {
  promtool: { package: 'prometheus', unpack: true, setting: 'GLEANER_TEST_PROMTOOL', aliases: [] },
  chromium: { package: 'chromium', setting: 'GLEANER_TEST_CHROMIUM', aliases: ['google-chrome', 'chromium-browser'] },
};

const PREFIX = join(ROOT, '.tools/servers');

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function find(name) {
  const { setting, aliases = [] } = DEBIAN_PROGRAMS[name] ?? {};
  const chosen = setting && process.env[setting];
  if (chosen && !isExecutable(chosen)) throw new Error(`${setting} names ${chosen}, which is not a program`);
  const onPath = (process.env.PATH ?? '').split(delimiter);
  const folders = [process.env.KUBEBUILDER_ASSETS, join(PREFIX, 'bin'), ...onPath, UNPACKED_BIN].filter(Boolean);
  return chosen || [name, ...aliases].flatMap((each) => folders.map((folder) => join(folder, each))).find(isExecutable);
}

export function program(name) {
  const path = find(name);
  if (!path) throw new Error(`${name} is not on PATH or in KUBEBUILDER_ASSETS; "npm test" installs it`);
  return path;
}

/** Installs the missing ones, or says exactly what to install. */
export function ensurePrograms(names, packageOf = PROGRAMS) {
  ensureFromConda(
    names.filter((name) => !DEBIAN_PROGRAMS[name]),
    packageOf,
  );
  for (const name of names.filter((each) => DEBIAN_PROGRAMS[each] && !find(each))) {
    const source = DEBIAN_PROGRAMS[name];
    if (find('apt-get')) installFromDebian(source);
    if (find(name)) continue;
    throw new Error(
      `${name} not found. Put it on PATH or its path in ${source.setting}. ` +
        `On Debian: sudo apt-get install ${source.package}`,
    );
  }
}

function ensureFromConda(names, packageOf) {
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
