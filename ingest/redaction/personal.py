"""Recognising personal data, also where a regular expression or JSON has escaped it."""

import ipaddress
import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

from ingest.redaction.finding import pattern_set

PersonalKind = Literal["email", "phone", "card", "identity-number", "ip-address"]

_AFTER_ESCAPE = r"(?<=\\[nrtb])|(?<=\\u[0-9a-f]{4})"
_START = rf"(?:(?<![A-Za-z\d_])(?<!\d[.-])(?<![A-Za-z\d]{{2}}-)|{_AFTER_ESCAPE})"
_END = r"(?![A-Za-z\d_]|[.-]\d|-[A-Za-z])"
_DOT = r"(?:\\{0,4}\.|\[\.\])"
# Between groups of digits, as people write them and as matchers allow for them.
GAP = r"(?:(?:\\{0,4}[ .-]|\\{1,4}s|\[[ .\\s-]{1,5}\])[?*+]?)"
_OPEN, _CLOSE, _PLUS = r"\\{0,4}[(（]", r"\\{0,4}[)）]", r"\\{0,4}\+"

_EMAIL = (
    rf"(?:(?<![A-Za-z0-9_%\\])|{_AFTER_ESCAPE})[A-Za-z0-9_](?:[A-Za-z0-9_%]|\\{{0,4}}[.+-]|\[\.\]){{0,63}}+\\{{0,4}}@"
    rf"(?:(?:[A-Za-z0-9]|\\{{0,4}}-){{1,63}}+{_DOT}){{1,8}}[A-Za-z]{{2,24}}(?![A-Za-z0-9])"
)
_NOT_EMAIL = re.compile(r"^git@|\.(?:png|jpe?g|gif|svg|webp|js|css|py|service|T)$")
_PHONES = (
    rf"(?:(?:{_PLUS}|00)?86{GAP}?)?[1１][3-9３-９]\d{GAP}?\d{{4}}{GAP}?\d{{4}}",  # Chinese mobile
    rf"(?:0[1-9]\d{{1,2}}\\{{0,4}}-|{_OPEN}0[1-9]\d{{1,2}}{_CLOSE} ?)\d{{3,4}}{GAP}?\d{{4}}",  # Chinese landline
    rf"(?:(?:{_PLUS})?1{GAP}?)?(?:{_OPEN}[2-9]\d\d{_CLOSE}{GAP}?|[2-9]\d\d{GAP})\d{{3}}{GAP}\d{{4}}",  # North America
    rf"{_PLUS}[1-9](?:(?:{GAP}?{_OPEN}|{_CLOSE}{GAP}?|(?!\.){GAP})?\d){{9,14}}",  # international
)
_CARD = rf"[2-6]\d{{3}}(?:\d{{10,15}}|(?:{GAP}\d{{4}}){{3}}(?:{GAP}\d{{3}}(?![/\d]))??|{GAP}\d{{6}}{GAP}\d{{4,5}})"
_CARD_ISSUERS = re.compile(r"4\d{15}(?:\d{3})?|(?:5[1-5]|2[2-7]|35|6[045])\d{14}|3[47]\d{13}|3[068]\d{12}|62\d{14,17}")
_IDENTITY = (
    r"[1-9]\d{5} ?(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01]) ?\d{3}[\dXx]"  # Chinese resident
    r"|\d{3}\\{0,4}-\d\d\\{0,4}-\d{4}"  # US social security
)
_ADDRESS = r"(?<!version )(?<!==)(?:\d{1,3}\.){3}\d{1,3}|(?<!:)(?:[0-9A-Fa-f]{0,4}:){2,7}[0-9A-Fa-f]{1,4}"

# Digits that could be anything are personal when they are called so, by a key or by the words before them.
LABELS: dict[PersonalKind, str] = {
    "phone": r"(?:tele|cell)?phone|mobile|(?<![a-z])(?:tel|cell|fax)|电话|手机|联系方式",
    "card": r"card[ _-]?(?:number|no)|卡号",
    "identity-number": r"(?<![a-z])ssn|social[ _-]?security|passport|national[ _-]?id|id[ _-]?card|身份证|护照|证件",
}
_LABEL_END = r"(?:[ _-]?(?:numbers?|num|no\.?|号码|号))?"
_LABELLED_VALUE = rf"(?:[A-Z]{{1,2}}|{_PLUS}|{_OPEN})?\d(?:(?:{_CLOSE} ?|[ -])?\d){{6,18}}[Xx]?"
_LABEL_KEYS = {kind: re.compile(rf"(?i)(?:{label}){_LABEL_END}$") for kind, label in LABELS.items()}
_LABELLED = {
    kind: rf"""(?i:(?:{label}){_LABEL_END})(?: is|[\\"' :：=是为]){{0,8}}({_LABELLED_VALUE}){_END}"""
    for kind, label in LABELS.items()
}
_WHOLE_VALUE = re.compile(_LABELLED_VALUE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# What each kind cannot do without. One RE2 pass over these spares most text the patterns above.
_MANY_DIGITS = r"[0-9０-９](?:[ .()（）\\s\[\]?*-]{0,9}[0-9０-９]){6}|\\uff1"
_CUES: dict[PersonalKind, str] = {
    "email": r"[\w.+\]-]\\*@\w|\\u0040",
    "identity-number": _MANY_DIGITS,
    "card": _MANY_DIGITS,
    "phone": _MANY_DIGITS,
    "ip-address": r"\d\.\d+\.\d+\.\d|[23fF][0-9A-Fa-f]{3}:[0-9A-Fa-f]*:",
}


class Mention(NamedTuple):
    start: int
    end: int
    kind: PersonalKind


def digits_of(text: str) -> str:
    return "".join(str(int(character)) for character in text if character.isdecimal())


def luhn_digit(digits: str) -> str:
    """The check digit that completes a card number."""
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return str(-total % 10)


def _is_card(text: str) -> bool:
    digits = digits_of(text)
    return bool(_CARD_ISSUERS.fullmatch(digits)) and luhn_digit(digits[:-1]) == digits[-1]


def _is_address(text: str) -> bool:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    # `a[1::2]` and `Add::add` are valid IPv6 too.
    is_code = address.version == 6 and not re.match(r"[23fF][0-9A-Fa-f]{3}:", text)
    return not (is_code or address.is_loopback or address.is_unspecified or text.startswith("255."))


def _number(pattern: str) -> str:
    return rf"(?=[\d(（+]|(?<!\\)\\){_START}(?:{pattern}){_END}"


# Where two kinds claim the same text, the earlier one has it. A scan uses none, so they are compiled on use.
_FORMS: dict[PersonalKind, tuple[str, Callable[[str], bool]]] = {
    "email": (_EMAIL, lambda text: not _NOT_EMAIL.search(text)),
    "identity-number": (_number(_IDENTITY), bool),
    "card": (_number(_CARD), _is_card),
    "phone": (_number("|".join(_PHONES)), bool),
    "ip-address": (rf"{_START}(?:{_ADDRESS}){_END}", _is_address),
}


@cache
def _all_cues() -> Any:
    return pattern_set(_CUES.values())


def possible_kinds(text: str, kinds: Collection[PersonalKind]) -> list[PersonalKind]:
    """Those of the kinds that the text may hold."""
    if text.startswith("data:") and ";base64," in text[:100]:
        return []
    cued = _all_cues().Match(text.encode(errors="replace"))
    return [kind for index, kind in enumerate(_CUES) if index in cued and kind in kinds] if cued else []


def mentions(text: str, kinds: Collection[PersonalKind]) -> Iterator[Mention]:
    """The personal data in a text. Mentions may overlap."""
    kinds = possible_kinds(text, kinds)
    for kind, (pattern, is_valid) in _FORMS.items():
        if kind in kinds:
            yield from (Mention(*match.span(), kind) for match in re.finditer(pattern, text) if is_valid(match[0]))
    for kind, pattern in _LABELLED.items():
        if kind in kinds:
            yield from (
                Mention(*match.span(1), kind) for match in re.finditer(pattern, text) if not _DATE.match(match[1])
            )


def labelled_kind(key: object, value: object, kinds: Collection[PersonalKind]) -> PersonalKind | None:
    """The kind of a dictionary's value, where its key tells, as in `{"phone": 4155552671}`."""
    if not isinstance(key, str) or not isinstance(value, str | int):
        return None
    if not _WHOLE_VALUE.fullmatch(text := str(value)) or _DATE.match(text):
        return None
    return next((kind for kind, label in _LABEL_KEYS.items() if kind in kinds and label.search(key[-40:])), None)
