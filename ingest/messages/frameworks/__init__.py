"""Messages as agent frameworks and tracing conventions write them."""

from ingest.messages.model import Dialect

DIALECTS: tuple[Dialect, ...] = ()
