import { matchesSelector, parseSelector } from './selector.js';

const labels = { app: 'web', 'example.com/tier': '3', empty: '' };

test.each([
  ['', true],
  ['app', true],
  ['!app', false],
  ['constructor', false],
  ['app == web, empty=', true],
  ['app!=web', false],
  ['other!=web', true],
  ['app in (db, web),other notin (a)', true],
  ['other in (a)', false],
  ['example.com/tier>2', true],
  ['app<2', false],
])('%j matches: %s', (selector, expected) => {
  expect(matchesSelector(parseSelector(selector), labels)).toBe(expected);
});

test.each(['a b', 'a=b=c', 'a in (b', 'a/b/c', '=b', 'a=b,,c', 'app: web', 'a>x', `a=${'x'.repeat(64)}`])(
  '%j is refused',
  (selector) => {
    expect(() => parseSelector(selector)).toThrow();
  },
);
