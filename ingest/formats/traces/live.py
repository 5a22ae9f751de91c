"""What a live OTLP/HTTP receiver needs: packs out of a request, and a run out of a trace's packs."""

from ingest.formats.traces import otlp, protobuf
from ingest.formats.traces.assembly import assemble
from ingest.formats.traces.compacting import Batch
from ingest.formats.traces.pack import NO_AGENT, Pack
from ingest.formats.traces.redacting import redact_pack
from ingest.items import BadRecordError
from ingest.values import DECODER

__all__ = ["NO_AGENT", "Batch", "Pack", "assemble", "decode_request", "redact_pack"]


def decode_request(body: bytes, is_json: bool) -> Batch:
    """Read an uncompressed export request. `BadRecordError` means that none of it could be read."""
    batch = Batch(otlp.NAME)
    if not is_json:
        protobuf.add(body, batch)
        return batch
    try:
        request = DECODER.decode(body.decode("utf-8-sig"))
        if not isinstance(request, dict) or (request and not otlp.recognises(request)):
            raise BadRecordError("the body must be a JSON object with `resourceSpans`")
        otlp.add(request, batch)
    except BadRecordError:
        raise
    except RecursionError as error:
        raise BadRecordError("the JSON is nested too deeply") from error
    except ValueError as error:
        raise BadRecordError(f"the body is not JSON in UTF-8: {error}") from error
    return batch
