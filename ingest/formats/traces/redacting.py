"""Redacting a pack. Most hold no secret, and finding that out should cost little."""

from functools import lru_cache

import msgspec

from ingest.formats.traces.pack import Pack
from ingest.redaction.echoes import Spellings, spellings_of
from ingest.redaction.secrets import is_clean, is_plain, redact_and_list


def redact_pack(pack: Pack, known: Spellings | None = None) -> tuple[Pack, Spellings]:
    """The pack less its own secrets and the `known` ones of its trace, and its own, for the trace's other packs."""
    if (
        not known
        and _has_plain_labels(pack)
        and all(map(_is_clean_prompt, pack.shared))
        and is_clean(*pack.texts.values())
    ):
        return pack, {}
    redacted, secrets = redact_and_list(pack, known)
    return redacted, spellings_of(secrets)


def _has_plain_labels(pack: Pack) -> bool:
    """Names, ids and errors, all in one pass. JSON with no escape holds each of them as it is, between quotes."""
    try:
        labels = msgspec.json.encode((pack.id, pack.spans, list(pack.messages.values())))
    except UnicodeEncodeError:
        return False
    return b"\\" not in labels and is_plain(labels)


_is_clean_prompt = lru_cache(maxsize=64)(is_clean)
