import type { Candidate } from '../candidates.js';
import type { Need } from './store.js';

/** More than a nomination fetches one by one, so the place will most likely be listed. */
const CONVINCING_RUN = 8;

/**
 * What one round of verdicts asked for in vain. Ending a verdict half way is slow, so once several targets of a
 * namespace have all asked for one place, the rest of that namespace is taken to need it too, and waits for the next
 * round. A guess only chooses what is read: every verdict still runs, and asks for itself.
 */
export class MissingEvidence {
  readonly needs: Need[] = [];
  private run: { first: Candidate; need: Need; length: number } | undefined;

  add(candidate: Candidate, need: Need): void {
    this.needs.push(need);
    const { run } = this;
    if (run && areNeighbours(run.first, candidate) && run.need.bound === need.bound && run.need.place === need.place) {
      run.length++;
    } else {
      this.run = { first: candidate, need, length: 1 };
    }
  }

  guessFor(candidate: Candidate): Need | undefined {
    const { run } = this;
    if (!run || run.length < CONVINCING_RUN || !areNeighbours(run.first, candidate)) return undefined;
    // Such an owner's place differs from target to target, and the plan must see them all to list them at once.
    return run.need.bound.source.spec.place === 'anywhere' ? undefined : run.need;
  }
}

function areNeighbours(a: Candidate, b: Candidate): boolean {
  return a.bound === b.bound && a.target.namespace === b.target.namespace;
}
