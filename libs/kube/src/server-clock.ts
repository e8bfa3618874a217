import { KubeError } from './errors.js';

/**
 * The API server's time, from the `Date` of its replies and the local monotonic clock.
 * It is a lower bound, so no object looks older than it is.
 */
export class ServerClock {
  private offset: number | undefined;

  observe(date: string | undefined, sentAt: number): void {
    const second = Date.parse(date ?? '');
    if (Number.isNaN(second)) return;
    const atLeast = second - performance.now();
    const atMost = second + 1000 - sentAt;
    // An estimate past `atMost` means that the server's clock stepped back.
    this.offset = this.offset === undefined || this.offset > atMost ? atLeast : Math.max(this.offset, atLeast);
  }

  now(): number {
    if (this.offset === undefined) throw new KubeError('malformed', 'the API server sent no Date, so no age is known');
    return Math.round(this.offset + performance.now());
  }
}
