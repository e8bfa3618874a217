import { describeObject, isNamespaceName, isPathSegment, type CallOptions } from '#kube';
import { counted, truncate } from '#telemetry';
import { CollectorError, keep, type Verdict } from '../collector.js';
import type { Candidate } from '../candidates.js';
import { guardedVerdict } from '../guards.js';
import type { Archive } from '../ports.js';
import type { BoundSource, Prepared } from '../prepare.js';
import { MissingEvidence } from './missing.js';
import { EVERYWHERE } from './reads.js';
import type { Evidence, Source, Table } from './source.js';
import type { EvidenceStore, Need } from './store.js';

/** Ends a verdict that asked for evidence not read yet. One instance, since a stack trace per target would be slow. */
const NOT_READ_YET = new Error('evidence not read yet');
const MOST_ROUNDS = 1000;

class Doubt extends Error {}

export interface Judgement {
  verdict: Verdict;
  /** Everything that the verdict rests on. */
  needs: Need[];
  /** Why the verdict could not be reached; it is then `keep`. */
  failure?: Error;
  /** Each question and its answer in words, when asked for. */
  notes?: string[];
}

export interface Court {
  prepared: Prepared;
  store: EvidenceStore;
  cooldowns: ReadonlyMap<string, number>;
  archive: Archive | undefined;
  takeNotes?: boolean;
}

/** One run of one verdict against the store. */
class Inquiry implements Evidence {
  readonly needs: Need[] = [];
  readonly notes: string[] | undefined;

  constructor(
    private readonly court: Court,
    readonly now: number,
  ) {
    this.notes = court.takeNotes ? [] : undefined;
  }

  get<Digest>(source: Source<Digest>, namespace: string | undefined, name: string): Digest | undefined {
    const bound = this.court.prepared.bind(source);
    const shown = source.spec.listOnly ? '(hidden)' : name;
    if (!isPathSegment(name)) throw new Doubt(`${JSON.stringify(truncate(shown, 80))} is not a valid name`);
    if (bound.resource?.namespaced && namespace === undefined)
      throw new Doubt(`the ${bound.label}'s namespace is unknown`);
    const found = this.table(source, bound, namespace, name).byName.get(name);
    this.notes?.push(
      `${describeObject(bound.label, bound.resource?.namespaced && !source.spec.listOnly ? namespace : undefined, shown)}${bound.elsewhere}: ${found === undefined ? 'not found' : 'found'}`,
    );
    return found;
  }

  find<Digest>(source: Source<Digest>, namespace: string | undefined, key: string): readonly Digest[] {
    return this.search(source, namespace, (table) => table.byKey.get(key) ?? []);
  }

  all<Digest>(source: Source<Digest>, namespace: string | undefined): readonly Digest[] {
    return this.search(source, namespace, (table) => table.values);
  }

  isNamespaced(source: Source<unknown>): boolean {
    return this.court.prepared.bind(source).resource?.namespaced !== false;
  }

  lastActedAt(key: string): number | undefined {
    return this.court.cooldowns.get(key);
  }

  private search<Digest>(
    source: Source<Digest>,
    namespace: string | undefined,
    pick: (table: Table<Digest>) => readonly Digest[],
  ): readonly Digest[] {
    const bound = this.court.prepared.bind(source);
    const found = pick(this.table(source, bound, namespace, undefined));
    this.notes?.push(
      `${bound.label} in ${this.needs.at(-1)?.place || 'the whole cluster'}${bound.elsewhere}: ${counted(found.length, 'matching object')}`,
    );
    return found;
  }

  private table<Digest>(
    source: Source<Digest>,
    bound: BoundSource,
    namespace: string | undefined,
    name: string | undefined,
  ): Table<Digest> {
    const namespaced = bound.resource?.namespaced !== false && namespace !== undefined;
    if (namespaced && !isNamespaceName(namespace)) {
      throw new Doubt(
        `${source.spec.listOnly ? 'the value' : JSON.stringify(truncate(namespace, 80))} is not a valid namespace`,
      );
    }
    const need = { bound, place: namespaced ? namespace : EVERYWHERE, name };
    this.needs.push(need);
    const answer = this.court.store.answer(need);
    if (answer === undefined) throw NOT_READ_YET;
    if (answer instanceof Error) throw answer;
    return source.tableOf(answer);
  }
}

function attempt(court: Court, candidate: Candidate): Judgement | Need {
  const inquiry = new Inquiry(court, candidate.bound.cluster.now());
  const { needs, notes } = inquiry;
  try {
    return { verdict: guardedVerdict(candidate, inquiry, court), needs, notes };
  } catch (error) {
    const missing = error === NOT_READ_YET ? needs.at(-1) : undefined;
    if (missing) return missing;
    const failure = error instanceof Error ? error : new Error(String(error));
    const verdict = keep(`in doubt: ${failure.message}`);
    return { verdict, needs, notes, failure: failure instanceof Doubt ? undefined : failure };
  }
}

/** Runs every verdict, reads in bulk what they turned out to need, and runs the unfinished ones again. */
export async function judgeAll<C extends Candidate>(
  court: Court,
  cases: readonly C[],
  options: CallOptions,
  decided: (subject: C, judgement: Judgement) => void,
): Promise<void> {
  let open = cases;
  for (let round = 0; open.length > 0; round++) {
    if (round >= MOST_ROUNDS) throw new CollectorError(`a verdict needs more than ${MOST_ROUNDS} rounds of evidence`);
    const missing = new MissingEvidence();
    open = open.filter((subject) => {
      // Guessing in the first round only costs at most one more round.
      const result = (round === 0 ? missing.guessFor(subject) : undefined) ?? attempt(court, subject);
      if ('verdict' in result) decided(subject, result);
      else missing.add(subject, result);
      return !('verdict' in result);
    });
    await court.store.load(court.store.plan(missing.needs), options);
  }
}
