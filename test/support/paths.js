import { existsSync, mkdtempSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const GLEANER = join(ROOT, 'dist/apps/cli/src/main.js');

const GIB = 2 ** 30;

/** In memory where there is room, because etcd waits for the disk on every write. */
export function scratchFolder(label) {
  const memory = existsSync('/dev/shm') && statfsSync('/dev/shm');
  const roomy = memory && memory.bavail * memory.bsize > 2 * GIB;
  return mkdtempSync(join(roomy ? '/dev/shm' : tmpdir(), `gleaner-${label}-`));
}
