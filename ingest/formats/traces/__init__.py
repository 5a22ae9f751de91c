"""Formats that record a run as a tree of spans. Each envelope gives the same spans, and they share one assembly."""

from ingest.formats.protocol import Format, LogFormat
from ingest.formats.traces import jaeger, langfuse, langsmith, otlp, span_dump
from ingest.formats.traces.gathering import Traces


def _open_langsmith() -> Traces:
    runs = langsmith.Runs()
    return Traces(langsmith.NAME, langsmith.recognises, runs.add, runs.finish)


FORMATS: tuple[Format, ...] = (
    LogFormat(otlp.recognises, lambda: Traces(otlp.NAME, otlp.recognises, otlp.add)),
    LogFormat(jaeger.recognises, lambda: Traces(jaeger.NAME, jaeger.recognises, jaeger.add)),
    LogFormat(langsmith.recognises, _open_langsmith),
    LogFormat(langfuse.recognises, lambda: Traces(langfuse.NAME, langfuse.recognises, langfuse.add)),
    LogFormat(span_dump.recognises, lambda: Traces(span_dump.NAME, span_dump.recognises, span_dump.add)),
)
