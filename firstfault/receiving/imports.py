"""One import, whichever way it came."""

from collections.abc import Callable, Iterable

from attribution.pools.examining import screen_on_arrival
from ingest.items import BadRecordError
from ingest.models import Import
from ingest.reading import read
from ingest.redaction import redact
from ingest.sources import Source
from ingest.storage.importing import Defaults, Importer, start_import
from ingest.values import as_name, as_time
from workspace.errors import RefusalError
from workspace.models import Project


def read_defaults(version: str | None, family: str | None, time: str | None) -> Defaults:
    try:
        return Defaults(redact(as_name(version)), redact(as_name(family)), as_time(time))
    except BadRecordError as error:
        raise RefusalError(str(error)) from error


def receive(
    project: Project,
    channel: Import.Channel,
    name: str,
    sources: Iterable[Source],
    defaults: Defaults,
    on_progress: Callable[[Import], None] | None = None,
) -> Import:
    batch = start_import(project, channel, name)
    Importer(batch, defaults, screen_on_arrival(project)).store(read(sources), on_progress)
    return batch
