import { createHash } from 'node:crypto';
import { describeObject, EVENTS, inCluster, isFault, type Cluster } from '#kube';
import { counted, messageOf, truncate, type Logger } from '#telemetry';
import type { Target } from './collector.js';
import type { EventQuota } from './ports.js';
import { reportOn, type ObjectReport } from './report.js';

const EVENTS_PER_SWEEP = 10;

export interface EventSubject {
  apiVersion: string;
  kind: string;
  namespace: string;
  name: string;
  uid?: string;
}

export interface JournalOptions {
  /** The local cluster. All Events go there. */
  cluster: Cluster;
  /** The subject of Events that concern no local, namespaced object: Gleaner's own state. */
  home: () => EventSubject;
  log: Logger;
  quota: EventQuota;
  sweep: string;
  collector: string;
}

/** For a sweep in one process. */
export class LocalEventQuota implements EventQuota {
  private taken = 0;

  take(count: number, most: number): Promise<number> {
    const granted = Math.max(0, Math.min(count, most - this.taken));
    this.taken += count;
    return Promise.resolve(granted);
  }

  /** The Event's fixed name is then what prevents a second one. */
  firstTime(): Promise<boolean> {
    return Promise.resolve(true);
  }
}

/** The record of one collector's sweep: audit lines and Kubernetes Events. An Event that fails is only logged. */
export class Journal {
  private readonly unannounced: ObjectReport[] = [];
  private failedBefore = false;

  constructor(private readonly options: JournalOptions) {}

  removed(report: ObjectReport): void {
    const { log, sweep, collector } = this.options;
    log.audit({ sweep, collector, ...report }, 'deleted');
    if (this.unannounced.length < EVENTS_PER_SWEEP) this.unannounced.push(report);
  }

  /** Posts the Events of the deletions so far. They wait until now so as not to compete with the deletes. */
  async announceDeletions(): Promise<void> {
    const reports = this.unannounced.splice(0);
    if (reports.length === 0) return;
    const granted = await this.options.quota.take(reports.length, EVENTS_PER_SWEEP).catch(() => 0);
    await Promise.all(
      reports.slice(0, granted).map((report) => {
        const object = describeObject(report.kind, report.namespace ?? undefined, report.name);
        return this.post(
          this.subjectOf(report),
          'Normal',
          'Deleted',
          `deleted ${object}${inCluster(report.cluster)}: ${report.reason}`,
        );
      }),
    );
  }

  async summarize(deleted: number): Promise<void> {
    if (deleted <= EVENTS_PER_SWEEP) return;
    const message = `deleted ${counted(deleted, 'object')} in sweep ${this.options.sweep}; ${EVENTS_PER_SWEEP} have Events of their own, and the audit log has all`;
    await this.post(this.options.home(), 'Normal', 'DeletedMany', message);
  }

  async held(reason: string): Promise<void> {
    const { log, sweep, collector, home } = this.options;
    log.warn({ sweep, collector, reason }, 'collector held');
    await this.post(home(), 'Warning', 'Held', `is held: ${reason}`);
  }

  async warn(target: Target, message: string): Promise<void> {
    const id = createHash('sha256').update(`${target.uid} ${message}`).digest('hex').slice(0, 20);
    if (!(await this.options.quota.firstTime(id))) return;
    await this.post(this.subjectOf(reportOn(target, 'kept', message)), 'Warning', 'WillBeDeleted', message, id);
  }

  private subjectOf({ cluster, apiVersion, kind, namespace, name, uid }: ObjectReport): EventSubject {
    return cluster === 'local' && namespace !== null ? { apiVersion, kind, namespace, name, uid } : this.options.home();
  }

  private async post(
    subject: EventSubject,
    type: string,
    reason: string,
    message: string,
    id: string = crypto.randomUUID(),
  ): Promise<void> {
    const { cluster, collector, log } = this.options;
    try {
      const now = new Date(cluster.now()).toISOString();
      await cluster.create(EVENTS, {
        metadata: { name: `gleaner.${id}`, namespace: subject.namespace },
        involvedObject: subject,
        type,
        reason,
        message: truncate(`${collector} ${message}`, 1000),
        source: { component: 'gleaner' },
        reportingComponent: 'gleaner',
        firstTimestamp: now,
        lastTimestamp: now,
        count: 1,
      });
    } catch (error) {
      if (isFault(error, 'conflict') || this.failedBefore) return;
      this.failedBefore = true;
      log.warn({ collector, cause: messageOf(error) }, 'cannot post an Event');
    }
  }
}
