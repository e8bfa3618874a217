export * from './check.js';
export * from './grants.js';
export * from './kinds.js';
export * from './manifests.js';
export * from './needs.js';
