export * from './archive.js';
export { KEY_VARIABLE, Keyring } from './keyring.js';
export type { EntryPath } from './paths.js';
export * from './restore/restore.js';
export type { Selection } from './restore/selection.js';
export * from './settings.js';
