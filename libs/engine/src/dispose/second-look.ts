import { inSpan } from '#telemetry';
import { judgeAll, type Court, type Judgement } from '../evidence/inquiry.js';
import { EvidenceStore, type Read } from '../evidence/store.js';
import type { Nominee } from '../nominate.js';

/** A delete must leave within this long of the read that allowed it. */
export const FRESH_FOR_MS = 5000;

/** The verdicts of a batch, reached again from new, consistent reads. It shares nothing with the nomination. */
export class SecondLook {
  readonly reads: Read[];
  private readonly court: Court;

  constructor(
    nominated: Court,
    private readonly nominees: readonly Nominee[],
  ) {
    const store = new EvidenceStore({
      for: 'second-look',
      sizeOf: (bound, place) => nominated.store.sizeOf(bound, place),
    });
    this.court = { ...nominated, store };
    this.reads = store.plan(nominees.flatMap(({ needs }) => needs));
  }

  /** Such a look is worth a larger batch. */
  get isCostly(): boolean {
    return this.reads.some((read) => this.court.store.isLong(read));
  }

  /** The permits for `reads` must already be held. */
  take(signal: AbortSignal | undefined): Promise<{ judgements: Map<Nominee, Judgement>; notAfter: number }> {
    return inSpan(
      'second look',
      { 'gleaner.targets': this.nominees.length, 'gleaner.reads': this.reads.length },
      async () => {
        const { store } = this.court;
        const judgements = new Map<Nominee, Judgement>();
        await store.load(this.reads, { signal, prepaid: true });
        await judgeAll(this.court, this.nominees, { signal }, (nominee, judgement) =>
          judgements.set(nominee, judgement),
        );
        return { judgements, notAfter: Math.min(store.oldestReadAt, performance.now()) + FRESH_FOR_MS };
      },
    );
  }
}
