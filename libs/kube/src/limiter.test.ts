import fc from 'fast-check';
import { LocalBuckets } from './limiter.js';

test('bookings never fall due faster than the rate and its burst', async () => {
  const bookings = fc.array(fc.integer({ min: 1, max: 10 }), { minLength: 1, maxLength: 50 });
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 10, max: 200 }), bookings, async (perSecond, counts) => {
      const buckets = new LocalBuckets();
      const startedAt = performance.now();
      let total = 0;
      for (const count of counts) {
        const wait = await buckets.book({ key: 'k', perSecond, burst: perSecond }, count, Infinity);
        total += count;
        expect(total).toBeLessThanOrEqual(perSecond * (1 + (performance.now() - startedAt + wait + 1) / 1000));
      }
    }),
    { seed: 1 },
  );
});

test('a refused booking takes nothing, and a drained bucket waits', async () => {
  const buckets = new LocalBuckets();
  const bucket = { key: 'k', perSecond: 0.01, burst: 2 };
  expect(await buckets.book(bucket, 3, 0)).toBeUndefined();
  expect(await buckets.book(bucket, 1, 0)).toBe(0);
  await buckets.drain(bucket, 60_000);
  expect(await buckets.book(bucket, 1, 50_000)).toBeUndefined();
});
