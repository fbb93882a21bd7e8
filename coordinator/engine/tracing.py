"""Sending the session's trace while it runs, if the standard OpenTelemetry variables ask."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from coordinator.journal.recorder import Recorder
from coordinator.reports.traces import NO_SDK, Trace, has_sdk, replay


def _is_wanted() -> bool:
    has_endpoint = any(os.getenv(f"OTEL_EXPORTER_OTLP_{s}ENDPOINT") for s in ("", "TRACES_"))
    exporters = os.getenv("OTEL_TRACES_EXPORTER", "otlp")
    return has_endpoint and "otlp" in exporters and not _is_true("OTEL_SDK_DISABLED")


def _is_true(variable: str) -> bool:
    return os.getenv(variable, "").lower() == "true"


def tracing_warning() -> str | None:
    """Why no trace is sent, although one is asked for."""
    if not _is_wanted():
        return None
    protocols = (os.getenv(f"OTEL_EXPORTER_OTLP_{signal}PROTOCOL") for signal in ("TRACES_", ""))
    if next(filter(None, protocols), None) == "grpc":
        return (
            "No trace is sent: only http/protobuf is spoken, and the OTLP protocol is set to grpc."
        )
    return None if has_sdk() else NO_SDK


@contextmanager
def tracing(recorder: Recorder) -> Iterator[None]:
    if not _is_wanted() or tracing_warning():
        yield
        return
    from coordinator.reports.otlp import live_sender

    trace = Trace(_is_true("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"))
    replay(trace, recorder.journal.entries())  # to learn what an earlier engine left under way
    with closing(live_sender()) as sender:
        recorder.listeners.append(lambda entry: sender.send(trace.add(entry, recorder.state)))
        yield
