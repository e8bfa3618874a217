import { formatDuration } from './duration.js';
import { keptBecause, type Nomination, type Scope } from './nominate.js';
import type { GraceMarks } from './ports.js';

/** Ends the reason of a target that a preview would delete. */
export function graceRemark(grace: number): string {
  return grace > 0 ? ` (once it has been seen so for its ${formatDuration(grace)} grace)` : '';
}

/** Keeps the nominees that have not yet been seen stale for `grace` without a break. */
export async function applyGrace(nomination: Nomination, scope: Scope, marks: GraceMarks): Promise<void> {
  const { prepared } = nomination.court;
  const { grace } = prepared.configured.settings;
  const cluster = prepared.targets[0]?.cluster;
  if (grace === 0 || !cluster) return;

  const { nominees } = nomination;
  nomination.nominees = [];
  // A job that saw only part of the truth neither confirms nor ends any mark.
  if (nomination.problems.length > 0 && !prepared.configured.collector.independentKinds) {
    nomination.kept.push(...keptBecause(nominees, 'its grace cannot be confirmed while the job fails'));
    return;
  }
  const now = cluster.now();
  const since = await marks.confirm(
    scope.namespace,
    nominees.map(({ target }) => target),
    now,
  );
  for (const nominee of nominees) {
    const staleFor = now - (since.get(nominee.target.uid) ?? now);
    const waiting = `it has been seen stale for ${formatDuration(staleFor)} of its ${formatDuration(grace)} grace`;
    if (staleFor >= grace) nomination.nominees.push(nominee);
    else nomination.kept.push(...keptBecause([nominee], waiting));
  }
}
