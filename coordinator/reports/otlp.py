"""Sending a trace with the OpenTelemetry SDK, which is the `otel` extra."""

from collections.abc import Iterable
from hashlib import sha256

from opentelemetry import trace as api
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from coordinator.domain.errors import UsageError
from coordinator.reports.traces import TraceSpan

BATCH = 256


class Sender(IdGenerator):
    """Ids are derived from the session, so that a resumed one goes on with the same trace."""

    def __init__(self, processor: SpanProcessor) -> None:
        resource = Resource.create({SERVICE_NAME: "coordinator"})
        self._provider = TracerProvider(
            ALWAYS_ON, resource.merge(OTELResourceDetector().detect()), id_generator=self
        )
        self._provider.add_span_processor(processor)
        self._tracer = self._provider.get_tracer("coordinator")

    def generate_trace_id(self) -> int:
        return _id(self._span.trace, 16)

    def generate_span_id(self) -> int:
        return _id(self._span.key, 8)

    def send(self, spans: Iterable[TraceSpan]) -> None:
        for span in spans:
            self._span, context = span, Context()
            if span.parent:
                parent = api.SpanContext(self.generate_trace_id(), _id(span.parent, 8), False)
                context = api.set_span_in_context(api.NonRecordingSpan(parent), context)
            kind = api.SpanKind.CLIENT if span.name.startswith("chat ") else api.SpanKind.INTERNAL
            sent = self._tracer.start_span(
                span.name, context, kind, span.attributes, start_time=round(span.start * 1e9)
            )
            if span.error:
                sent.set_attribute("error.type", span.error)
                sent.set_status(api.StatusCode.ERROR)
            sent.end(round(span.end * 1e9))

    def close(self) -> None:
        self._provider.shutdown()


def live_sender() -> Sender:
    """It sends from a thread of its own, to where the standard variables say."""
    return Sender(BatchSpanProcessor(OTLPSpanExporter()))


def send_all(spans: Iterable[TraceSpan], url: str) -> int:
    """Returns how many. Raises UsageError unless the collector took them all."""
    endpoint = f"{url.rstrip('/').removesuffix('/v1/traces')}/v1/traces"
    made, exporter = InMemorySpanExporter(), OTLPSpanExporter(endpoint)
    Sender(SimpleSpanProcessor(made)).send(spans)
    finished = made.get_finished_spans()
    for start in range(0, len(finished), BATCH):
        if exporter.export(finished[start : start + BATCH]) != SpanExportResult.SUCCESS:
            raise UsageError(f"The collector took {start} of {len(finished)} spans, and no more.")
    return len(finished)


def _id(name: str, size: int) -> int:
    return int.from_bytes(sha256(name.encode()).digest()[:size])
