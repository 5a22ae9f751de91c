"""Words in tool names, and the ids, files and people that a sentence names."""

import re
from functools import lru_cache

from attribution.actions.meanings import name_words
from attribution.patterns import deferred, has_cue

WORD_BYTES = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in range(256))
INFLECTION = deferred(r"(?<=...)(?:ied|ies|ed|es|ing|[eys])$")
EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
# Letters with digits, a number after a hash, or a number after a noun such as "order".
IDENTIFIER = deferred(
    rf"{EMAIL}"
    rf"|(?<![\w$.:/-])(?=[\w-]{{0,40}}\d)(?=[\w-]{{0,40}}[A-Za-z])[A-Za-z0-9][\w-]{{1,60}}(?<![_-])(?![\w-]"
    r"|\.\w)|(?<=#)\d+",
    re.ASCII,
)
NUMBERED_NOUNS = (
    *("order", "ticket", "invoice", "booking", "reservation", "case", "issue", "account", "user", "customer", "item"),
    *("record", "request", "id", "number", "no.", "code", "reference", "ref", "transaction", "confirmation", "pr"),
)
NUMBERING_CUES = tuple(f"{noun}{link} " for noun in NUMBERED_NOUNS for link in ("", "s", ":", "s:"))
NUMBERED_THINGS = deferred(
    rf"(?:\b(?:{'|'.join(map(re.escape, NUMBERED_NOUNS))})s?(?: is|:)? "
    r"|(?:订单|工单|单号|编号|发票|账号|号码|确认码|流水号)号?[是为：: ]*)"
    r"(\d+(?:(?:, | and |, and | ?[、和与及] ?)\d+)*)(?![\w%-]|[.,:/]\d| ?[元个件天年月])",
    re.IGNORECASE | re.ASCII,
)
CUED_CODE = deferred(
    r"(?:\b(?i:code|reference|pnr|seat|gate|room|id|ending(?: in| with)?)(?: is|:)? "
    r"|(?:确认码|验证码|取件码|座位号?|尾号)[是为：: ]*)"
    r"(\d+[A-Z]|[A-Z]{5,10}|\d{3,}(?:-\d+)*|\d+(?:-\d+){2})(?![\w-])",
    re.ASCII,
)
PHONE_OR_SERIAL = deferred(r"(?<![\w$.,:-])(?:(?:1-)?\d{3}-\d{3,4}-\d{4}|\d{10,24})(?![\w-]|[.,]\d)", re.ASCII)
VERSION = deferred(r"(?:\b[Vv]ersion(?: is)? |版本[号是为：: ]*)(\d+(?:\.\d+){1,3})")
RELEASE = deferred(r"[0-9](?<![\d.]\d)\d{0,2}\.\d{1,3}\.\d{1,3}(?!\.?\d)")
# Quick tests that spare most sentences the patterns above.
DIGIT = deferred("[0-9@]")
STANDALONE_NUMBER = deferred(r"[0-9](?<![A-Za-z0-9$.,:-][0-9])")
CAPITALS = deferred("[A-Z][A-Z]{4}")
MAY_BE_CUED = deferred(r"[0-9A-Z](?:(?<=[0-9])[A-Z]|(?<=[A-Z])[A-Z]{4}(?![0-9])|(?<![A-Za-z0-9$].)(?<=[0-9])[0-9]{2})")
# Ordinals, times, measures and the like, which only look like ids.
NOT_AN_IDENTIFIER = deferred(
    r"\d+(?:-\d+)?-?(?:st|nd|rd|th|am|pm|[a-z]{1,2}|[kmgt]i?b|mins?|hrs?|lbs|[a-z]{3,}(?:-[a-z]+)*)"
    r"|\d{4}-\d\d-\d\dt?.*|[qhv]\d|(?:usd|eur|gbp|cny|rmb)\d+"
    r"|(?:utf|sha|iso|rfc|covid|gpt|base|ipv|oauth|http|python|mp|x|win|pep|int|float|utc|gmt)-?\d+"
    r"|[a-z]\d[a-z]|i18n|s3|ec2|\d+x\d+",
    re.IGNORECASE,
)
FILE_NAME = deferred(
    r"(?<![\w./-])(?:[\w./-]*\w\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|c|h|cpp|md|rst|txt|json|ya?ml"
    r"|toml|ini|cfg|conf|xml"
    r"|html|s?css|sql|sh|csv|xlsx|docx|pdf|env|lock|gradle|proto|vue)|README|CHANGELOG|Dockerfile|Makefile)(?![\w(])",
    re.ASCII,
)
NAME = r"[A-Z][a-z]+(?: [A-Z][a-z]+)?"
NAME_LIST = deferred(rf"{NAME}(?:, {NAME})*,? and {NAME}")
HAN_NAME_LIST = deferred(
    r"^[给了到至]?([\u4e00-\u9fff]{2,4}(?:[、和与及][\u4e00-\u9fff]{2,4})+)[。！\s]*$", re.MULTILINE
)


@lru_cache(maxsize=1024)
def words(listed: str) -> tuple[str, ...]:
    """A list written as one string, with `~` for a space inside an entry."""
    return tuple(word.replace("~", " ") for word in listed.split())


def bare_words(lowered: str) -> list[str]:
    """The runs of Latin letters and digits. This is several times faster than a pattern."""
    return lowered.encode("ascii", "replace").translate(WORD_BYTES).decode().split()


@lru_cache(maxsize=4096)
def word_set(name: str) -> frozenset[str]:
    """`cancelOrders` gives cancel, orders and order."""
    found = name_words(name)
    return frozenset((*found, *(word.removesuffix("s") for word in found if len(word) > 2)))


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """The same for `stop` and `stopped`, `waive` and `waived`, `verify` and `verified`, `light` and `lights`."""
    bare = INFLECTION.sub("", word)
    return bare[:-1] if bare[-2:-1] == bare[-1:] else bare


def identifiers(text: str) -> list[str]:
    if not DIGIT.search(text):
        return list(dict.fromkeys(CUED_CODE.findall(text))) if CAPITALS.search(text) else []
    found = CUED_CODE.findall(text) if MAY_BE_CUED.search(text) else []
    marked = " ".join(filter(DIGIT.search, text.split(" ")))
    found += [token for token in IDENTIFIER.findall(marked) if not NOT_AN_IDENTIFIER.fullmatch(token)]
    if STANDALONE_NUMBER.search(marked):
        if not text.isascii() or has_cue(text, NUMBERING_CUES):
            found += [number for listed in NUMBERED_THINGS.findall(text) for number in re.findall(r"\d+", listed)]
        if "ersion" in text or "版本" in text:
            found += VERSION.findall(text)
        found += PHONE_OR_SERIAL.findall(marked) + RELEASE.findall(marked)
    return list(dict.fromkeys(found))


def listed_names(text: str) -> list[str]:
    """The members of a list such as "Ana and Bo"."""
    if listed := NAME_LIST.search(text):
        return re.split(r",? and |, ", listed[0])
    listed = HAN_NAME_LIST.search(text)
    return re.split("[、和与及]", listed[1]) if listed else []


def mentions(lowered: str, token: str) -> bool:
    """Whether the token stands in the text, and not as part of a longer one."""
    if not (token := token.lower()):
        return True
    place = lowered.find(token)
    while place >= 0:
        neighbours = lowered[max(0, place - 1) : place] + lowered[place + len(token) : place + len(token) + 1]
        if not any(mark.isascii() and mark.isalnum() for mark in neighbours):
            return True
        place = lowered.find(token, place + 1)
    return False


def look_alike(one: str, other: str) -> bool:
    """Whether two ids seem to come from the same series."""
    if "@" in one or "@" in other:
        return "@" in one and "@" in other
    return one.isdigit() == other.isdigit() and abs(len(one) - len(other)) <= one.isdigit()
