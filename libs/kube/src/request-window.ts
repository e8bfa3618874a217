const WIDEST = 32;
const SHRINK_INTERVAL_MS = 200;

/** Bounds the requests in flight. It halves when the API server pushes back, and regrows as requests succeed. */
export class RequestWindow {
  private width = WIDEST;
  private inFlight = 0;
  private shrunkAt = -Infinity;
  private readonly waiting: (() => void)[] = [];

  async run<T>(request: () => Promise<T>): Promise<T> {
    if (this.inFlight + 1 <= this.width) this.inFlight++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return await request();
    } finally {
      this.inFlight--;
      while (this.waiting.length > 0 && this.inFlight + 1 <= this.width) {
        this.inFlight++;
        this.waiting.shift()?.();
      }
    }
  }

  succeeded(): void {
    this.width = Math.min(WIDEST, this.width + 1 / this.width);
  }

  pushedBack(): void {
    // Requests that were in flight together fail together; that is one signal.
    if (performance.now() - this.shrunkAt < SHRINK_INTERVAL_MS) return;
    this.shrunkAt = performance.now();
    this.width = Math.max(1, this.width / 2);
  }
}
