import { Query } from './query.js';

const document = {
  metadata: {
    name: 'pr-1',
    creationTimestamp: '2020-05-01T00:00:00Z',
    labels: { app: 'web', empty: '' },
    annotations: {},
  },
  spec: { replicas: 0, list: [], ports: [{ port: 80 }, { port: 443 }] },
};

// What Python's jmespath 1.1 gives for `bool(search(expression, document))`.
test.each([
  ['metadata.labels.app', true],
  ['metadata.labels.empty', false],
  ['metadata.annotations', false],
  ['spec.list', false],
  ['spec.replicas', false],
  ['!(spec.replicas)', false],
  ['spec.replicas == `0`', true],
  ['!(metadata.labels.missing)', true],
  ['!metadata.labels.missing', false],
  ['metadata.labels.constructor', false],
  ["metadata.creationTimestamp < '2021-01-01'", true],
  ["metadata.creationTimestamp >= '2021-01-01'", false],
  ["metadata.name <= 'pr-1'", true],
  ["metadata.missing < 'a'", false],
  ['metadata.name < `1`', 'throws'],
  ['metadata.labels.app == `web`', true],
  ["starts_with(metadata.name, 'pr-')", true],
  ["starts_with(metadata.missing, 'pr-')", 'throws'],
  ['spec.ports[?port > `100`]', true],
  ['spec.ports[?port > `500`]', false],
  ['spec.missing | [a]', false],
  ['spec.missing.{a: a}', false],
  ['metadata.name[0:2]', false],
  ['to_number(metadata.labels.empty) == `0`', false],
  ["spec.missing.not_null(a, 'x')", true],
  ["contains(keys(metadata.labels), 'app')", true],
  ['length(spec.ports[].port) == `2`', true],
  ["spec.replicas && 'x'", true],
  ["!spec && 'x'", false],
  ["contains(metadata.name, 'r-')", true],
  ['spec.ports[?port > `1`].missing', false],
])('%s is %s, as in Python', (expression, expected) => {
  const evaluate = (): boolean => new Query(expression).matches(document);
  if (expected === 'throws') expect(evaluate).toThrow();
  else expect(evaluate()).toBe(expected);
});

test.each([
  ["starts_with(metadata.name, 'pr-') && !(metadata.labels.spec)", false],
  ['metadata.ownerReferences[?kind].name | length(@)', false],
  ['_context.pvc_is_not_mounted', false],
  ['metadata.name || spec.replicas', true],
  ["contains(keys(@), 'data')", true],
  ['*.name', true],
  ['metadata.finalizers[?@ == $.type]', true],
])('%s needs more than the metadata: %s', (expression, expected) => {
  expect(new Query(expression).readsPastMetadata).toBe(expected);
});

test("a field that only a hook's context had is refused", () => {
  expect(() => new Query('!(_context.in_use)')).toThrow('_context has no in_use');
});
