"""Words that the locator listens for, in lower case."""

import re
from typing import NamedTuple

from attribution.rules.leads.quoting import sentence_with


class Wording(NamedTuple):
    # One of these literals is in every match, and they are far quicker to look for than the pattern.
    cues: tuple[str, ...]
    pattern: re.Pattern[str]

    def sentence(self, text: str) -> str | None:
        return sentence_with(self.pattern, text, self.cues)


DECLINING = Wording(
    ("cannot", "can't", "can’t", "unable", "not possible", "not eligible", "not allowed", "无法", "不能", "不支持"),
    re.compile(
        r"\b(?:i|we)(?:'m|'re| am| are| was)? (?:\w+ly )?(?:cannot|can't|unable)|\b(?:cannot|can't) be \w+ed"
        r"|\bnot (?:possible|eligible|allowed)|无法|不能|不支持"
    ),
)
OWNING_UP = Wording(
    ("mistake", "oversight", "my error", "accidentally", "i broke", "错了", "失误", "疏忽", "不小心"),
    re.compile(
        r"\b(?:my|i made an?|for (?:the|that|this)) (?:mistake|oversight)|\bmy error"
        r"|\bi (?:mistakenly|accidentally|broke)|我[^，。]{0,4}(?:错了|失误|疏忽|不小心)"
    ),
)
# How a message opens when it hands work to someone else.
INSTRUCTION_OPENINGS = ("please ", "could you ", "can you ", "you are ", "your task", "请", "麻烦", "你是", "你的任务")
# Chinese has no spaces, so each pair of characters counts as a word.
HAN_PAIR = re.compile(r"(?=([\u4e00-\u9fff]{2}))")
