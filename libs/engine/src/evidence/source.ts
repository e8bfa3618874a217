import type { ChangeType, KubeObject, Resource } from '#kube';
import type { ClusterRef, DeclaredKind, EveryKind } from '../collector.js';

export interface SourceSpec<Digest> {
  kind: DeclaredKind | EveryKind;
  /** `local` when absent. */
  cluster?: ClusterRef;
  /** An owner's absence makes targets stale, so the empty-owner guard and the watches apply. Context has neither. */
  role: 'owner' | 'context';
  /** Where it is looked up: in the target's namespace (the default), anywhere, or in one fixed namespace. */
  place?: 'beside-target' | 'anywhere' | { namespace: string };
  selector?: string;
  /** Whether `digest` or `keys` reads past the metadata. */
  whole?: boolean | ((resource: Resource) => boolean);
  /** Never fetched by name: it is only searched, or its names must stay out of URLs. */
  listOnly?: boolean;
  /** If the kind is not installed there are no such objects. Otherwise the collector fails. */
  optional?: boolean;
  /** The changes that wake the collector: `DELETED` for an owner, none for context, unless set. */
  wakeOn?: readonly ChangeType[];
  /** How many targets may be stale while this owner has no objects at all. 10 unless set. */
  staleAllowedWhenEmpty?: number;
  /** The few facts that verdicts need, since the object is dropped. Undefined makes it count as absent. */
  digest(object: KubeObject, resource: Resource): Digest | undefined;
  /** The keys under which `Evidence.find` finds it. */
  keys?(object: KubeObject, resource: Resource): Iterable<string>;
}

/** The result of one read. It is opaque here, because only its Source knows the type of the digests. */
export interface Snapshot {
  /** Objects read, whether or not they gave a digest. */
  size: number;
}

export interface Table<Digest> {
  values: Digest[];
  byName: Map<string, Digest>;
  byKey: Map<string, Digest[]>;
}

/** A set of objects that verdicts consult. The engine decides how and when to read it. */
export class Source<Digest> {
  private readonly tables = new WeakMap<Snapshot, Table<Digest>>();

  constructor(readonly spec: SourceSpec<Digest>) {}

  get wakeOn(): readonly ChangeType[] {
    return this.spec.wakeOn ?? (this.spec.role === 'owner' ? ['DELETED'] : []);
  }

  tableOf(snapshot: Snapshot): Table<Digest> {
    let table = this.tables.get(snapshot);
    if (!table) this.tables.set(snapshot, (table = { values: [], byName: new Map(), byKey: new Map() }));
    return table;
  }

  add(snapshot: Snapshot, object: KubeObject, resource: Resource): void {
    snapshot.size++;
    const digest = this.spec.digest(object, resource);
    if (digest === undefined) return;
    const { values, byName, byKey } = this.tableOf(snapshot);
    values.push(digest);
    byName.set(object.metadata.name, digest);
    if (!this.spec.keys) return;
    for (const key of new Set(this.spec.keys(object, resource))) {
      const found = byKey.get(key);
      if (found) found.push(digest);
      else byKey.set(key, [digest]);
    }
  }
}

/**
 * What a verdict may ask. An answer is always complete: a question that has not been read yet, or could not be,
 * ends the verdict by throwing. The namespace is ignored for a cluster-scoped kind.
 */
export interface Evidence {
  /** The time on the target's API server. */
  readonly now: number;
  get<Digest>(source: Source<Digest>, namespace: string | undefined, name: string): Digest | undefined;
  /** An undefined namespace searches all of them. */
  find<Digest>(source: Source<Digest>, namespace: string | undefined, key: string): readonly Digest[];
  all<Digest>(source: Source<Digest>, namespace: string | undefined): readonly Digest[];
  isNamespaced(source: Source<unknown>): boolean;
  /** When a paced collector last acted under this cooldown key. */
  lastActedAt(key: string): number | undefined;
}
