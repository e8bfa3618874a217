import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from './paths.js';

const UNPACKED = join(ROOT, '.tools/debian');
export const UNPACKED_BIN = join(UNPACKED, 'usr/bin');

function succeeds(command, args, cwd) {
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  return spawnSync(command, args, { cwd, env, stdio: ['ignore', 2, 2] }).status === 0;
}

function unpackIntoTools(name) {
  console.error(`Unpacking the package ${name} into .tools`);
  const folder = mkdtempSync(join(tmpdir(), 'gleaner-deb-'));
  try {
    if (!succeeds('apt-get', ['download', '-qq', name], folder)) return false;
    mkdirSync(UNPACKED, { recursive: true });
    return succeeds('dpkg', ['-x', readdirSync(folder)[0], UNPACKED], folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function install(name) {
  console.error(`Installing the package ${name} with apt-get`);
  return succeeds('apt-get', ['install', '-qq', '--yes', '--no-install-recommends', name]);
}

/** Does what this user may: anyone can unpack a package, and only root can install one or refresh apt's lists. */
export function installFromDebian({ package: name, unpack }) {
  const isRoot = process.getuid?.() === 0;
  const attempt = () => (unpack ? unpackIntoTools(name) : isRoot && install(name));
  if (!attempt() && isRoot && succeeds('apt-get', ['update', '-qq'])) attempt();
}
