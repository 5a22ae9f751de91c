"""Realistic stand-ins for personal data, so that an exported case still works and names nobody."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar, cast

from ingest.redaction import personal
from ingest.redaction.personal import Mention, PersonalKind, digits_of
from ingest.redaction.rewriting import Digits, Rewriter, Span, splice

T = TypeVar("T")
_KINDS: tuple[PersonalKind, ...] = ("email", "phone", "card", "identity-number")
_ESCAPED_DOT = re.compile(r"\\+\.|\[\.\]")
_DIGIT_RUN = re.compile(rf"(?:(?<![A-Za-z\d.])|(?<=\\[nrtb]))\d(?:{personal.GAP}?\d){{6,18}}(?![A-Za-z\d])")
_CHINESE_MOBILE = re.compile(r"(?:(?:00)?86)?(1[3-9]\d{9})")
_NORTH_AMERICAN = re.compile(r"1?([2-9]\d{9})")
_CHINESE_ID_WEIGHTS = (7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2)


class Replacement(NamedTuple):
    kind: PersonalKind
    # As each was first written.
    original: str
    stand_in: str
    times: int


class StandIns:
    """Replaces e-mail addresses, phone, card and identity numbers; within one instance, always in the same way.

    Stand-ins are numbered in order of appearance, so nothing but an original's form can be read from its stand-in.
    """

    def __init__(self) -> None:
        # By identity: what is left of a value when spelling, case and country code are set aside.
        self._kinds: dict[str, PersonalKind] = {}
        self._stand_ins: dict[str, str] = {}
        self._given: set[str] = set()
        self._serials: Counter[PersonalKind] = Counter()
        self._replaced: dict[str, Replacement] = {}

    @property
    def replaced(self) -> list[Replacement]:
        return list(self._replaced.values())

    def replace(self, value: T) -> T:
        """JSON data or a struct, with stand-ins. The value itself is not changed."""
        # A number that only a label gives away may stand bare earlier on, so everything is read first.
        _Mentions(self._learn, self._kinds).walk(value)
        return cast(T, _Mentions(self._written, self._kinds).walk(value))

    def _learn(self, original: str, kind: PersonalKind) -> str:
        self._kinds.setdefault(_identity(original, kind), kind)
        return original

    def _written(self, original: str, kind: PersonalKind) -> str:
        identity = _identity(original, kind)
        kind = self._kinds[identity]
        while identity not in self._stand_ins:
            self._serials[kind] += 1
            candidate = _MAKERS[kind](identity, self._serials[kind])
            if candidate not in self._kinds and candidate not in self._given:
                self._stand_ins[identity] = candidate
                self._given.add(candidate)
        written = _spelled_like(original, self._stand_ins[identity])
        first = self._replaced.get(identity) or Replacement(kind, original, written, 0)
        self._replaced[identity] = first._replace(times=first.times + 1)
        return written


class _Mentions(Rewriter):
    def __init__(self, rewrite: Callable[[str, PersonalKind], str], known: dict[str, PersonalKind]) -> None:
        self.rewrite, self.known = rewrite, known

    def text(self, text: str) -> str:
        if (rewritten := self.inside_json(text)) is None:
            rewritten = splice(text, self._spans(text))
        return text if rewritten == text else _typed_like(text, rewritten)

    def number(self, number: float) -> Any:
        return _typed_like(number, self.text(str(number))) if isinstance(number, int) else number

    def entries(self, mapping: dict[Any, Any]) -> list[Any]:
        return [
            _typed_like(entry, self.rewrite(str(entry), kind))
            if (kind := personal.labelled_kind(key, entry, _KINDS))
            else self.walk(entry)
            for key, entry in mapping.items()
        ]

    def _spans(self, text: str) -> Iterator[Span]:
        found = list(personal.mentions(text, _KINDS))
        for match in _DIGIT_RUN.finditer(text):
            found += (
                Mention(*match.span(), kind) for kind in _KINDS if self.known.get(_identity(match[0], kind)) == kind
            )
        place = 0
        for start, end, kind in sorted(found, key=lambda mention: (mention.start, -mention.end)):
            if start >= place:
                place = end
                yield Span(start, end, self.rewrite(text[start:end], kind))


def _typed_like(original: str | int, text: str) -> Any:
    """A number stays a number, which a check letter would not let it."""
    if text == str(original):
        return original
    return type(original)(text) if isinstance(original, int | Digits) else text


def _identity(original: str, kind: PersonalKind) -> str:
    if kind == "email":
        return original.replace("[.]", ".").replace("\\", "").lower()
    digits = digits_of(original) + "X" * original.endswith(("X", "x"))
    if kind != "phone":
        return digits
    # Eleven digits from a 1 are a Chinese mobile number, unless the 1 is set apart as a country code.
    is_american = re.match(r"\\*\+1|1\D", original) or len(digits) == 10
    national = (_NORTH_AMERICAN if is_american else _CHINESE_MOBILE).fullmatch(digits)
    return national[1] if national else digits


def _spelled_like(original: str, stand_in: str) -> str:
    if "@" in stand_in:
        dot = _ESCAPED_DOT.search(original)
        return stand_in.replace(".", dot[0]) if dot else stand_in
    # Filled in from the right, which leaves the separators and the country code as they were.
    characters, left = list(original), list(stand_in)
    for place in reversed(range(len(characters))):
        if left and (characters[place].isdecimal() or (place == len(characters) - 1 and characters[place] in "Xx")):
            characters[place] = left.pop()
    return "".join(characters)


def _numbered(prefix: str, serial: int, length: int) -> str:
    return prefix + str(serial).zfill(length - len(prefix))


def _phone(identity: str, serial: int) -> str:
    if _NORTH_AMERICAN.fullmatch(identity) and len(identity) == 10:
        # 555-0100 to 555-0199 are kept for fiction in every area.
        return f"{202 + serial // 100}55501{serial % 100:02}"
    if _CHINESE_MOBILE.fullmatch(identity):
        # China reserves no range; no carrier has been given 154.
        return _numbered("154", serial, 11)
    if identity.startswith("44") and len(identity) == 12 and serial < 1000:
        return _numbered("447700900", serial, 12)
    return _numbered(identity[:2], serial, len(identity))


def _card(identity: str, serial: int) -> str:
    # The brand is kept, since an agent may act on it.
    body = _numbered({"4": "40", "5": "51"}.get(identity[0], identity[:2]), serial, len(identity) - 1)
    return body + personal.luhn_digit(body)


def _identity_number(identity: str, serial: int) -> str:
    if len(identity) != 18:
        # No social security number starts with 9.
        return _numbered("9", serial, len(identity))
    # No region has the code 99. Of two neighbours, at most one needs the check letter X.
    bodies = (f"99{number // 1000:04}19900101{number % 1000:03}" for number in (2 * serial, 2 * serial + 1))
    return next(body + check for body in bodies if (check := _chinese_check_digit(body)) != "X")


def _chinese_check_digit(body: str) -> str:
    return "10X98765432"[sum(int(digit) * weight for digit, weight in zip(body, _CHINESE_ID_WEIGHTS, strict=True)) % 11]


_MAKERS: dict[PersonalKind, Callable[[str, int], str]] = {
    "email": lambda _, serial: f"person{serial}@example.com",
    "phone": _phone,
    "card": _card,
    "identity-number": _identity_number,
}
