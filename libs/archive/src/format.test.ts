import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import type { ArchiveEntry } from '#engine';
import { CONFIG_MAPS, SECRETS } from '#kube';
import { ObjectArchive } from './archive.js';
import { decodeEntry, encodeEntry } from './format.js';
import { Keyring } from './keyring.js';
import { newPath, parsePath } from './paths.js';

const keyring = new Keyring(Buffer.alloc(32, 1).toString('base64'));
const seeded = { seed: 1, numRuns: 200 };
const text = fc.string({ unit: 'binary', maxLength: 300 });

const entries = fc
  .record({ resource: fc.constantFrom(CONFIG_MAPS, SECRETS), name: text, data: fc.json() })
  .map(({ resource, name, data }): ArchiveEntry => ({
    ...{ sweep: 'sweep', collector: 'my_ttl', cluster: 'local', server: 'https://127.0.0.1', reason: 'it expired' },
    resource,
    archivedAt: 1_700_000_000_123,
    object: { metadata: { name, namespace: 'shop', uid: 'uid' }, data: JSON.parse(data) },
  }));

test('an archive of format version 1 still opens', async () => {
  const path = fileURLToPath(new URL('../../../test/fixtures/archive-v1', import.meta.url));
  const archive = new ObjectArchive(
    { url: { type: 'folder', path }, retention: 1, secretsWithoutKey: 'keep' },
    keyring,
  );
  const found = await Promise.all((await archive.find(0, () => true)).map((entry) => archive.read(entry.path)));
  expect(Object.fromEntries(found.map((entry) => [entry.header.name, entry.open().data]))).toEqual({
    settings: { colour: 'blue' },
    login: { key: 'AP8=' },
  });
});

test('any object reads back as it was written', () => {
  const readsBack = (entry: ArchiveEntry): void => {
    expect(JSON.stringify(decodeEntry(encodeEntry(entry, keyring), keyring).open())).toBe(JSON.stringify(entry.object));
  };
  fc.assert(fc.property(entries, readsBack), seeded);
});

test('a changed letter anywhere is noticed', () => {
  const isNoticed = (entry: ArchiveEntry, place: number): void => {
    const encoded = encodeEntry(entry, keyring).trimEnd();
    const at = place % encoded.length;
    const changed = encoded.slice(0, at) + (encoded[at] === 'x' ? 'y' : 'x') + encoded.slice(at + 1);
    expect(() => decodeEntry(changed, keyring)).toThrow(/^it is damaged/);
  };
  fc.assert(fc.property(entries, fc.nat(), isNoticed), seeded);
});

test('any name gives a short, plain path that can be parsed', () => {
  const isPlain = (entry: ArchiveEntry): void => {
    const path = newPath(entry);
    expect(path).toMatch(/^2023-11-14\/sweep\/my-ttl\/[\w.-]{1,240}$/);
    expect(parsePath(path)).toMatchObject({ archivedAt: entry.archivedAt, namespace: 'shop' });
  };
  fc.assert(fc.property(entries, isPlain), seeded);
});
