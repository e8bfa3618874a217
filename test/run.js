// `npm test`: installs and builds what is missing, then runs jest with the given arguments.
import { spawnSync } from 'node:child_process';
import { JEST } from './support/jest.js';
import { ROOT } from './support/paths.js';
import { setUp } from './support/set-up.js';
import { DEBIAN_PROGRAMS, PROGRAMS } from './support/programs.js';

setUp(Object.keys({ ...PROGRAMS, ...DEBIAN_PROGRAMS }));
const { status } = spawnSync(process.execPath, [...JEST, ...process.argv.slice(2)], {
  cwd: ROOT,
  stdio: 'inherit',
});
process.exit(status ?? 1);
