"""Redacting a pack. Most hold no secret, and finding that out should cost little."""

import msgspec

from ingest.formats.traces.pack import Key, Pack
from ingest.redaction.echoes import Spellings, spellings_of
from ingest.redaction.secrets import is_clean, is_plain, redact_and_list

# Texts and messages with nothing to redact. Each model span repeats them, batch after batch.
_clean_keys: set[Key] = set()
_MAX_REMEMBERED = 50_000


def redact_pack(pack: Pack, known: Spellings | None = None) -> tuple[Pack, Spellings]:
    """The pack, as it was decoded, less its own secrets and the `known` ones; and its own, for the other packs."""
    if not known and _is_clean(pack):
        return pack, {}
    redacted, secrets = redact_and_list(pack, known)
    return redacted, spellings_of(secrets)


def _is_clean(pack: Pack) -> bool:
    new = pack.without(_clean_keys)
    if not (_has_plain_labels(new) and is_clean(*new.shared, *new.texts.values())):
        return False
    if len(_clean_keys) > _MAX_REMEMBERED:
        _clean_keys.clear()
    _clean_keys.update(new.content_keys)
    return True


def _has_plain_labels(pack: Pack) -> bool:
    """Names, ids and errors, all in one pass. JSON with no escape holds each of them as it is, between quotes."""
    try:
        labels = msgspec.json.encode((pack.id, pack.spans, list(pack.messages.values())))
    except UnicodeEncodeError:
        return False
    return b"\\" not in labels and is_plain(labels)
