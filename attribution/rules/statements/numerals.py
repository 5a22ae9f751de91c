"""Rewriting numbers that are spelled out, in English or Chinese, as digits."""

import re

from attribution.patterns import deferred, has_cue

HAN_DIGITS = dict(zip("零〇一二两三四五六七八九", (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
HAN_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10_000, "亿": 100_000_000}
HAN_NUMBER = deferred(
    # 一点 and 一块 mostly mean "a little" and "together".
    r"(?<![\d几数])(?!(?<![午月])一[点块度天晚](?![半钟内]))"
    r"[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]{0,20}"
    r"(?:点[零一二三四五六七八九]{1,4}(?![十分刻]))?"
)
SMALL = (
    "one two three four five six seven eight nine ten"
    " eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ENGLISH_DIGITS = {word: value for value, word in enumerate(SMALL.split(), start=1)} | {
    word: 10 * value for value, word in enumerate(TENS.split(), start=2)
}
ENGLISH_CUES = tuple(ENGLISH_DIGITS)
ENGLISH_WORD = "|".join(ENGLISH_DIGITS)
ENGLISH_NUMBER = deferred(
    rf"\b(?=[otfsen])(?:{ENGLISH_WORD})\b"
    rf"(?:[ -](?:(?:hundred|thousand)(?: and(?= (?:{ENGLISH_WORD})\b))?|(?<=[yd].)(?:{ENGLISH_WORD}))\b){{0,8}}"
)
MAGNITUDES = {"k": 1e3, "千": 1e3, "thousand": 1e3, "万": 1e4, "m": 1e6, "million": 1e6, "亿": 1e8, "billion": 1e9}
AND_A_HALF = deferred(r"(?<![\d.])(\d+)(?: and a half|(个)半)")
HAN_PERCENT = deferred(r"百分之([\d.]+)")
# Quantities that have no numeral. They are read only in what the agent saw, since "$5 a month" states no duration.
IMPLIED = (
    (deferred(r"half an hour|(?<!个)半个?小时"), "30 minutes"),
    (deferred(r"\ban? (hour|day|night|week|month|year)\b"), r"1 \1"),
    (deferred(r"(?<!and a )\bhalf\b|一半|半价|减半"), " 50% "),
    (deferred(r"\b(?:double|twice|both|round[ _-]trip|a couple)\b|双倍|往返"), " 2 times "),
    (deferred(r"\bnoon\b"), "12:00"),
)
IMPLIED_CUES = (
    "an hour",
    "a day",
    "a night",
    "a week",
    "a month",
    "a year",
    "a couple",
    "half",
    "double",
    "twice",
    "both",
    "trip",
    "noon",
    "半",
    "双倍",
    "往返",
)
HAN_DISCOUNT = deferred(r"(\d)[.-]?(\d?) ?折")
FULL_WIDTH = str.maketrans("０１２３４５６７８９％￥＄．–—～", "0123456789%¥$.---")


def with_digits(lowered: str) -> str:
    text = lowered
    if has_cue(text, ENGLISH_CUES):
        text = ENGLISH_NUMBER.sub(lambda found: str(_english(found[0])), text)
    if not text.isascii():
        text = HAN_NUMBER.sub(lambda found: _chinese(found[0]), text.translate(FULL_WIDTH))
        text = HAN_DISCOUNT.sub(lambda found: f"{found[1]}{found[2] or 0}%", text)
        text = HAN_PERCENT.sub(r"\1%", text)
    return AND_A_HALF.sub(r"\1.5\2", text) if "half" in text or "半" in text else text


def with_implied_numbers(lowered: str) -> str:
    for pattern, spelled in IMPLIED if has_cue(lowered, IMPLIED_CUES) else ():
        lowered = pattern.sub(spelled, lowered)
    return lowered


def _english(spelled: str) -> int:
    total = group = 0
    for word in re.split("[ -]", spelled):
        if word == "thousand":
            total, group = total + group * 1000, 0
        else:
            group = group * 100 if word == "hundred" else group + ENGLISH_DIGITS.get(word, 0)
    return total + group


def _chinese(spelled: str) -> str:
    whole, _, fraction = spelled.partition("点")
    decimals = "." + "".join(str(HAN_DIGITS[digit]) for digit in fraction) if fraction else ""
    if not any(unit in whole for unit in HAN_UNITS):
        # 二〇二六 is a year; 三五天 is "three to five days".
        return ("-" if len(whole) == 2 else "").join(str(HAN_DIGITS[digit]) for digit in whole) + decimals
    total = section = digit = 0
    for mark in whole:
        if mark in HAN_DIGITS:
            digit = HAN_DIGITS[mark]
        elif HAN_UNITS[mark] < 10_000:
            section, digit = section + (digit or 1) * HAN_UNITS[mark], 0
        else:
            total, section, digit = total + (section + digit) * HAN_UNITS[mark], 0, 0
    # 一千五 is 1500.
    if digit and whole[-2] in HAN_UNITS:
        digit *= HAN_UNITS[whole[-2]] // 10
    return f"{total + section + digit}{decimals}"
