"""What a project removes besides secrets: its own patterns, and kinds of personal data."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, cast, get_args

import msgspec
import re2

from ingest.redaction import personal
from ingest.redaction.echoes import Spellings
from ingest.redaction.personal import PersonalKind
from ingest.redaction.rewriting import Rewriter, Span, marker, splice
from ingest.redaction.secrets import MARKER, redact_and_list

T = TypeVar("T")
PERSONAL_KINDS: tuple[PersonalKind, ...] = get_args(PersonalKind)
MAX_PATTERNS = 100
MAX_PATTERN_LENGTH = 1000
# `\b` and `$` match nothing in the empty string itself, and the empty string everywhere else.
_EMPTY_MATCH_PROBES = ("", "a 1\n中")


class PolicyError(ValueError):
    """A policy that cannot be used. The message is shown to the user."""


class Policy(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    # RE2 syntax, so that no pattern can stall ingest.
    patterns: list[str] = []
    personal_data: list[PersonalKind] = []

    def __post_init__(self) -> None:
        if len(self.patterns) > MAX_PATTERNS:
            raise PolicyError(f"there are {len(self.patterns)} patterns, and at most {MAX_PATTERNS} are allowed")
        for pattern in self.patterns:
            _compiled(pattern)
        for kind in self.personal_data:
            if kind not in PERSONAL_KINDS:
                raise PolicyError(f"{kind!r} is not a kind of personal data; choose from {', '.join(PERSONAL_KINDS)}")


class Removal(NamedTuple):
    kind: str
    original: str


class Preview(NamedTuple):
    text: str
    replaced: list[Removal]


def apply_policy(value: T, policy: Policy) -> T:
    """Remove what the policy names from content. Ids, kinds and tool names stay."""
    return cast(T, _Enforcer(policy).walk(value)) if policy.patterns or policy.personal_data else value


def as_stored(new: Spellings, known: Spellings, policy: Policy) -> Spellings:
    """The new secrets, and what is left of each in stored text, where a part may have been removed already."""
    left = {apply_policy(redact_and_list(secret, known)[0], policy): kind for secret, kind in new.items()}
    return {rest: kind for rest, kind in left.items() if not MARKER.fullmatch(rest)} | new


def preview(text: str, policy: Policy) -> Preview:
    """The text as it would be stored, and each distinct thing that was taken out of it."""
    text, secrets = redact_and_list(text)
    enforcer = _Enforcer(policy)
    text = enforcer.walk(text)
    return Preview(text, [Removal(kind, original) for original, kind in (secrets | enforcer.removed).items()])


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise PolicyError(f"the pattern `{pattern[:40]}…` is longer than {MAX_PATTERN_LENGTH} characters")
    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(pattern, options)
    except (re2.error, UnicodeEncodeError) as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise PolicyError(
            f"the pattern `{pattern}` is not valid: {cause}. RE2 syntax has no look-around or back-references"
        ) from error
    if any(not match.group() for probe in _EMPTY_MATCH_PROBES for match in compiled.finditer(probe)):
        raise PolicyError(f"the pattern `{pattern}` matches the empty string; make it need at least one character")
    return compiled


class _Enforcer(Rewriter):
    keeps_structure = True

    def __init__(self, policy: Policy) -> None:
        self.patterns = [_compiled(pattern) for pattern in policy.patterns]
        self.kinds = policy.personal_data
        self.removed: dict[str, str] = {}

    def text(self, text: str) -> str:
        if not self.patterns and not personal.possible_kinds(text, self.kinds):
            return text
        rewritten = self.inside_json(text)
        return splice(text, self._spans(text)) if rewritten is None else rewritten

    def number(self, number: float) -> Any:
        digits = str(number)
        return number if (rewritten := self.text(digits)) is digits else rewritten

    def entries(self, mapping: dict[Any, Any]) -> list[Any]:
        return [
            self._remove(str(entry), kind)
            if (kind := personal.labelled_kind(key, entry, self.kinds))
            else self.walk(entry)
            for key, entry in mapping.items()
        ]

    def _spans(self, text: str) -> Iterator[Span]:
        for start, end, kind in personal.mentions(text, self.kinds):
            yield Span(start, end, self._remove(text[start:end], kind))
        if not self.patterns:
            return
        # Patterns look between the markers, so that a second pass changes nothing.
        edges = [0, *(edge for match in MARKER.finditer(text) for edge in match.span()), len(text)]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            for pattern in self.patterns:
                for match in pattern.finditer(text[start:end]):
                    if match.group():
                        yield Span(start + match.start(), start + match.end(), self._remove(match.group(), "custom"))

    def _remove(self, original: str, kind: str) -> str:
        return marker(self.removed.setdefault(original, kind))
