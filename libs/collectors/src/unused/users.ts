import {
  describeObject,
  sameKind,
  SECRETS,
  Source,
  type Evidence,
  type KubeObject,
  type Resource,
  type Target,
} from '#engine';
import { CLAIMS } from '../workloads.js';
import { ANYWHERE } from './mentions.js';
import { EVERY_NAME, findReferences, labelled, refersPastMetadata } from './references.js';
import { claimOf, fillIn, templatesOfClass, type Claim, type SecretName } from './storage.js';

/** An object that names at least one ConfigMap or Secret. Nothing of its content is kept but those names. */
interface User {
  uid: string | undefined;
  label: string;
  claim?: Claim;
  templated?: { storageClass: string; templates: SecretName[] };
}

type How = 'use' | 'mention';

const keyOf = (how: How, namespace: string, name: string): string => `${how} ${namespace}/${name}`;
const TEMPLATED_CLASSES = 'templated classes';
const claimsOf = (storageClass: string): string => `claims of ${storageClass}`;

/** Events and metrics tell of objects without needing them, and component statuses are not stored. */
function canUseObjects({ group, plural }: Resource): boolean {
  if (group === '') return plural !== 'events' && plural !== 'componentstatuses';
  return group !== 'events.k8s.io' && !/(^|\.)metrics\.k8s\.io$/.test(group);
}

/** Who uses which ConfigMap, or which Secret, in the whole cluster. */
export class Users {
  readonly source: Source<User>;
  private readonly keys = new WeakMap<KubeObject, Set<string>>();
  private readonly filledIn = new WeakMap<User, Map<string, User>>();

  constructor(private readonly wanted: Resource) {
    this.source = new Source({
      kind: { matches: canUseObjects, because: `an object of any kind can name a ${wanted.kind}` },
      role: 'context',
      place: 'anywhere',
      whole: refersPastMetadata,
      digest: (object, resource) => this.digest(object, resource),
      keys: (object) => this.keys.get(object) ?? [],
    });
  }

  /** The objects that name a target in a known field (`use`), or in any other string (`mention`). */
  of({ namespace = '', name, uid }: Target, labels: Record<string, string>, how: How, evidence: Evidence): string[] {
    const names = [name, EVERY_NAME, ...Object.entries(labels).map((label) => labelled(...label))];
    const keys = names.flatMap((each) => [keyOf(how, namespace, each), keyOf(how, ANYWHERE, each)]);
    const users = keys.flatMap((key) => evidence.find(this.source, undefined, key));
    if (how === 'use') {
      for (const storageClass of evidence.find(this.source, undefined, TEMPLATED_CLASSES)) {
        const claims = this.claimsBySecret(storageClass, evidence);
        users.push(...keys.flatMap((key) => claims.get(key) ?? []));
      }
    }
    return [...new Set(users.filter((user) => user.uid !== uid).map(({ label }) => label))];
  }

  private digest(object: KubeObject, resource: Resource): User | undefined {
    const { uid, namespace, name } = object.metadata;
    const keys = new Set<string>();
    const user: User = { uid, label: describeObject(resource.kind, namespace, name) };
    findReferences(object, resource, {
      wanted: this.wanted,
      use: (...found) => keys.add(keyOf('use', ...found)),
      mention: (...found) => keys.add(keyOf('mention', ...found)),
    });
    if (sameKind(this.wanted, SECRETS) && sameKind(resource, CLAIMS)) {
      user.claim = claimOf(object);
      keys.add(claimsOf(user.claim.storageClass));
    } else if (sameKind(this.wanted, SECRETS) && resource.group === 'storage.k8s.io') {
      user.templated = { storageClass: name, templates: templatesOfClass(object) };
      if (user.templated.templates.length > 0) keys.add(TEMPLATED_CLASSES);
    }
    this.keys.set(object, keys);
    return keys.size > 0 ? user : undefined;
  }

  /** Worked out once per read of the class, not once per Secret. */
  private claimsBySecret(user: User, evidence: Evidence): Map<string, User> {
    const known = this.filledIn.get(user);
    if (known) return known;
    const { storageClass = '', templates = [] } = user.templated ?? {};
    const claims = new Map<string, User>();
    for (const { uid, label, claim } of evidence.find(this.source, undefined, claimsOf(storageClass))) {
      if (!claim) continue;
      for (const { namespace, name } of templates) {
        const key = keyOf('use', fillIn(namespace, claim), fillIn(name, claim));
        claims.set(key, { uid, label: `${user.label} for ${label}` });
      }
    }
    this.filledIn.set(user, claims);
    return claims;
  }
}
