import { chooseRule, rulesFile, rulesFor } from './rules.js';

const rule = { id: 'rule-1', resources: ['deployments'], jmespath: 'metadata.labels.app', ttl: '30m' };

test.each([
  ['text', 'wrongformat'],
  ['rules that are not maps', { rules: ['foo', 'bar'] }],
  ['a rule without an ID', { rules: [{ ...rule, id: undefined }] }],
  ['an upper-case ID', { rules: [{ ...rule, id: 'X' }] }],
  ['a TTL without a unit', { rules: [{ ...rule, ttl: '123' }] }],
])('a file of %s is refused, as by kube-janitor', (_, content) => {
  expect(rulesFile.safeParse(content).success).toBe(false);
});

test.each([
  ['no rules', []],
  ['a key of its own', [{ ...rule, owner: 'platform' }]],
  ['a bare star', [{ ...rule, resources: '*' }]],
  ['a kind that is switched off', [{ ...rule, resources: ['XXXdeployments'] }]],
])('a file with %s loads, as in kube-janitor', (_, rules) => {
  expect(rulesFile.parse({ rules }).rules).toHaveLength(rules.length);
});

test.each([
  ['deployments', undefined, false],
  ['deployments', { app: '' }, false],
  ['deployments', { app: 'foobar' }, true],
  ['statefulsets', { app: 'x' }, false],
])('the rule matches %s with labels %j: %s', (plural, labels, matches) => {
  const { rules } = rulesFile.parse({ rules: [rule] });
  expect(chooseRule(rulesFor(rules, { plural }), { metadata: { labels } })).toBe(matches ? rules[0] : undefined);
});
