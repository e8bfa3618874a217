import { setMaxListeners } from 'node:events';
import { LONGEST_TIMER_MS } from './timing.js';

/** A signal that ends with its parent, or earlier. Unlike `AbortSignal.any`, it leaves nothing behind on the parent. */
export class Lifetime {
  private readonly controller = new AbortController();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly parent?: AbortSignal) {
    // Every request under way listens to it.
    setMaxListeners(0, this.controller.signal, ...(parent ? [parent] : []));
    if (parent?.aborted) this.follow();
    else parent?.addEventListener('abort', this.follow);
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  endAfter(ms: number, reason: () => Error): this {
    this.timer = setTimeout(() => this.end(reason()), Math.min(ms, LONGEST_TIMER_MS));
    return this;
  }

  end(reason?: unknown): void {
    clearTimeout(this.timer);
    this.parent?.removeEventListener('abort', this.follow);
    this.controller.abort(reason);
  }

  private readonly follow = (): void => this.end(this.parent?.reason);
}
