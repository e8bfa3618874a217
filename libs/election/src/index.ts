export * from './elector.js';
export * from './lease.js';
