"""Formats that record a run as a tree of spans."""

from ingest.formats.protocol import Format

FORMATS: tuple[Format, ...] = ()
