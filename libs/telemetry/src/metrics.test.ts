import { readFileSync } from 'node:fs';
import { Metrics } from './metrics.js';

const REFERENCE = new URL('../../../docs/reference/metrics.md', import.meta.url);

test('the reference lists exactly the metrics, with their types, labels and meanings', () => {
  const documented = readFileSync(REFERENCE, 'utf8')
    .split('\n')
    .filter((line) => line.startsWith('| `gleaner_'))
    .map((line) =>
      line
        .split('|')
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
  const actual = new Metrics().registry.getMetricsAsArray().map((metric) => {
    const labels: string[] = Reflect.get(metric, 'labelNames');
    return [`\`${metric.name}\``, metric.type, labels.map((label) => `\`${label}\``).join(', '), metric.help];
  });
  expect(documented).toEqual(actual);
});
