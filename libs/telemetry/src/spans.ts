import {
  context,
  createContextKey,
  INVALID_SPAN_CONTEXT,
  isSpanContextValid,
  propagation,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
  type Attributes,
  type Context,
  type Span,
  type Tracer,
} from '@opentelemetry/api';
import { messageOf } from './text.js';

export { SpanKind, type Attributes, type Span };
/** W3C trace context, as a job carries it from the scheduler to a worker. */
export type TraceCarrier = Record<string, string>;

const defaultTracer = trace.getTracer('gleaner');
const tracersByService = new Map<string, Tracer>();
const ALLOWANCE = createContextKey('gleaner span allowance');
const UNRECORDED = trace.wrapSpanContext(INVALID_SPAN_CONTEXT);
const MOST_CHILD_SPANS = 100;

class SpanAllowance {
  requested = 0;

  constructor(readonly tracer: Tracer) {}
}

export function registerService(name: string, tracer: Tracer): void {
  tracersByService.set(name, tracer);
}

export function markFailed(span: Span, message: string, type: string): void {
  span.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR, message });
}

async function finish<T>(span: Span, active: Context, work: (span: Span) => Promise<T>): Promise<T> {
  try {
    return await context.with(trace.setSpan(active, span), () => work(span));
  } catch (error) {
    markFailed(span, messageOf(error), error instanceof Error ? error.name : '_OTHER');
    throw error;
  } finally {
    span.end();
  }
}

/** Starts a trace, or continues the one in `parent`. The spans below it are bounded, and belong to its `service`. */
export function inTopSpan<T>(
  name: string,
  options: { attributes: Attributes; kind?: SpanKind; parent?: TraceCarrier; service?: string },
  work: (span: Span) => Promise<T>,
): Promise<T> {
  const tracer = tracersByService.get(options.service ?? '') ?? defaultTracer;
  const allowance = new SpanAllowance(tracer);
  const active = propagation.extract(ROOT_CONTEXT, options.parent ?? {}).setValue(ALLOWANCE, allowance);
  const span = tracer.startSpan(name, { attributes: options.attributes, kind: options.kind }, active);
  return finish(span, active, async () => {
    try {
      return await work(span);
    } finally {
      const dropped = allowance.requested - MOST_CHILD_SPANS;
      if (dropped > 0) span.setAttribute('gleaner.spans.dropped', dropped);
    }
  });
}

/** A child of the active span. Outside a sweep nothing is recorded, so housekeeping never buries the sweeps. */
export function inSpan<T>(
  name: string,
  attributes: Attributes,
  work: (span: Span) => Promise<T>,
  kind = SpanKind.INTERNAL,
): Promise<T> {
  const active = context.active();
  const allowance = active.getValue(ALLOWANCE);
  if (!(allowance instanceof SpanAllowance)) return work(UNRECORDED);
  // The span that jobs hang from is never dropped.
  if (kind !== SpanKind.PRODUCER && ++allowance.requested > MOST_CHILD_SPANS) return work(UNRECORDED);
  return finish(allowance.tracer.startSpan(name, { attributes, kind }, active), active, work);
}

export function activeCarrier(): TraceCarrier {
  const carrier: TraceCarrier = {};
  propagation.inject(context.active(), carrier);
  return carrier;
}

export function activeIds(): { trace_id: string; span_id: string } | undefined {
  const ids = trace.getActiveSpan()?.spanContext();
  return ids && isSpanContextValid(ids) ? { trace_id: ids.traceId, span_id: ids.spanId } : undefined;
}
