// npm run demo [-- --once]
import { setUp } from '../support/set-up.js';

const args = process.argv.slice(2);
if (args.some((arg) => arg !== '--once')) {
  console.error('usage: npm run demo [-- --once]');
  process.exit(2);
}
setUp(['etcd', 'kube-apiserver', 'redis-server', 'jaeger-all-in-one']);
const { runDemo } = await import('./demo.js');
process.exit(await runDemo({ once: args.includes('--once') }));
