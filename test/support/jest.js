import { join } from 'node:path';
import { ROOT } from './paths.js';

/** Node's arguments for running jest on ES modules. */
export const JEST = [
  '--experimental-vm-modules',
  '--disable-warning=ExperimentalWarning',
  join(ROOT, 'node_modules/jest/bin/jest.js'),
];
