import type { BasicTracerProvider, SpanExporter } from '@opentelemetry/sdk-trace-base';
import { context, propagation, trace } from '@opentelemetry/api';
import { setTimeout as delay } from 'node:timers/promises';
import { registerService } from './spans.js';

export interface TracedService {
  name: string;
  version: string;
  instance: string;
  /** The services that this one process stands for, which `inTopSpan` can name. */
  parts?: readonly string[];
}

export interface Tracing {
  /** Flushes, but waits only briefly for a collector that does not answer. */
  shutdown(): Promise<void>;
}

/** An environment variable or a setting that the user must mend. */
export class SettingError extends Error {}

const FLUSH_MS = 1500;

function setting(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

async function otlpExporter(): Promise<SpanExporter> {
  const protocol = setting('OTEL_EXPORTER_OTLP_TRACES_PROTOCOL') ?? setting('OTEL_EXPORTER_OTLP_PROTOCOL');
  switch (protocol ?? 'http/protobuf') {
    case 'http/protobuf':
      return new (await import('@opentelemetry/exporter-trace-otlp-proto')).OTLPTraceExporter();
    case 'http/json':
      return new (await import('@opentelemetry/exporter-trace-otlp-http')).OTLPTraceExporter();
    default:
      throw new SettingError(
        `OTEL_EXPORTER_OTLP_PROTOCOL is "${protocol ?? ''}"; use http/protobuf or http/json (port 4318)`,
      );
  }
}

async function exporterNamed(name: string): Promise<SpanExporter> {
  if (name === 'otlp') return otlpExporter();
  if (name === 'zipkin') return new (await import('@opentelemetry/exporter-zipkin')).ZipkinExporter();
  throw new SettingError(`OTEL_TRACES_EXPORTER names "${name}"; use otlp, zipkin or none`);
}

function exporterNames(): string[] {
  if (setting('OTEL_SDK_DISABLED')?.toLowerCase() === 'true') return [];
  const endpoint = setting('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT') ?? setting('OTEL_EXPORTER_OTLP_ENDPOINT');
  return (setting('OTEL_TRACES_EXPORTER') ?? (endpoint ? 'otlp' : 'none'))
    .split(',')
    .map((name) => name.trim().toLowerCase())
    .filter((name) => name !== 'none');
}

/** Follows the standard `OTEL_*` variables. With none set, the SDK is not even loaded. */
export async function startTracing(service: TracedService): Promise<Tracing> {
  const exporters = await Promise.all(exporterNames().map(exporterNamed));
  if (exporters.length === 0) return { shutdown: () => Promise.resolve() };

  const [sdk, resources, hooks, core] = await Promise.all([
    import('@opentelemetry/sdk-trace-base'),
    import('@opentelemetry/resources'),
    import('@opentelemetry/context-async-hooks'),
    import('@opentelemetry/core'),
  ]);
  const scheduledDelayMillis = core.getNumberFromEnv('OTEL_BSP_SCHEDULE_DELAY') ?? 1000;
  const spanProcessors = exporters.map((exporter) => new sdk.BatchSpanProcessor(exporter, { scheduledDelayMillis }));
  const providerFor = (name: string): BasicTracerProvider => {
    const own = { 'service.name': name, 'service.version': service.version, 'service.instance.id': service.instance };
    const resource = resources
      .defaultResource()
      .merge(resources.resourceFromAttributes(own))
      .merge(resources.detectResources({ detectors: [resources.envDetector] }));
    return new sdk.BasicTracerProvider({ resource, spanProcessors });
  };
  // The providers share the processors, so shutting down one flushes all.
  const provider = providerFor(service.name);
  for (const name of service.parts ?? []) registerService(name, providerFor(name).getTracer('gleaner'));
  context.setGlobalContextManager(new hooks.AsyncLocalStorageContextManager().enable());
  propagation.setGlobalPropagator(new core.W3CTraceContextPropagator());
  trace.setGlobalTracerProvider(provider);
  return {
    shutdown: () =>
      Promise.race([provider.shutdown().catch(() => undefined), delay(FLUSH_MS, undefined, { ref: false })]),
  };
}
