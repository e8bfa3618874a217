export * from './concurrency.js';
export * from './recent.js';
export * from './timing.js';
