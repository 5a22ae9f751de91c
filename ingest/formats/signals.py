"""What users and verifiers say about a run, as JSON objects or as the rows of a table."""

import re
from collections.abc import Iterator

from ingest.formats.protocol import RecordFormat
from ingest.items import BadRecordError, Item, Signal, SignalKind, Skipped
from ingest.tables import RUN_COLUMNS
from ingest.trajectory import Outcome
from ingest.values import (
    Json,
    as_float,
    as_name,
    as_outcome,
    as_text,
    as_time,
    first,
    plain_key,
    quoted,
    reward_outcome,
)

# Keys and words are compared without case, spaces or punctuation.
KIND_KEYS = ("kind", "signal", "signaltype", "feedbacktype", "type", "类型", "信号", "反馈类型")
RATING_KEYS = ("rating", "thumbs", "vote", "feedback", "评价")
TEXT_KEYS = (
    "text",
    "comment",
    "comments",
    "message",
    "note",
    "notes",
    "reason",
    "detail",
    "feedback",
    "内容",
    "备注",
    "说明",
)
OUTCOME_KEYS = ("outcome", "verdict", "result", "resolved", "passed", "reward", "结论", "结果")
STEP_KEYS = ("step", "步骤", "步骤号")
TIME_KEYS = ("at", "timestamp", "time", "createdat", "date", "时间", "日期")
# A service's log lines name runs too.
LOG_KEYS = ("levelname", "logger", "msg")
KIND_WORDS: dict[SignalKind, tuple[str, ...]] = {
    "correction": ("correction", "usercorrection", "纠正", "用户纠正", "更正"),
    "thumbs-down": ("thumbsdown", "thumbdown", "down", "downvote", "dislike", "negative", "👎", "点踩", "踩", "差评"),
    "complaint": ("complaint", "投诉"),
    "verifier": ("verifier", "verification", "check", "posthoccheck", "验证", "验证器", "事后检查", "校验"),
}
PRAISE_WORDS = ("thumbsup", "thumbup", "up", "upvote", "like", "positive", "👍", "点赞", "赞", "好评")
BLANK_CELLS = ("-", "n/a", "#n/a", "nan", "null")
_KINDS = {word: kind for kind, words in KIND_WORDS.items() for word in words}
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+")


def recognises(record: Json) -> bool:
    keys = set(map(plain_key, record))
    says_something = not keys.isdisjoint((*KIND_KEYS, *RATING_KEYS, *OUTCOME_KEYS))
    return says_something and not keys.isdisjoint(RUN_COLUMNS) and keys.isdisjoint(LOG_KEYS)


def read(record: Json) -> Iterator[Item]:
    fields = {plain_key(key): value for key, value in record.items() if as_text(value).lower() not in BLANK_CELLS}
    run_id = as_name(first(fields, *RUN_COLUMNS))
    if run_id is None:
        raise BadRecordError("a signal needs a `run_id`")
    if _ROUNDED_NUMBER.fullmatch(run_id):
        raise BadRecordError(f"a spreadsheet has rounded the run id to {run_id[:40]}; format that column as text")
    outcome, word = _outcome(fields), as_text(first(fields, *KIND_KEYS, *RATING_KEYS))
    if plain_key(word) in PRAISE_WORDS:
        yield Skipped(cause="a thumbs-up")
        return
    kind = "verifier" if outcome and not word else _KINDS.get(plain_key(word))
    if kind is None:
        raise BadRecordError(f"the signal's `kind` is {quoted(word)}, which is not one of {', '.join(KIND_WORDS)}")
    if kind == "verifier" and outcome is None:
        raise BadRecordError("a verifier's signal needs an `outcome`: succeeded, partial, blocked or failed")
    text = as_text(first(fields, *TEXT_KEYS))
    yield Signal(
        run_id=run_id,
        kind=kind,
        text="" if text == word else text,
        outcome=outcome if kind == "verifier" else None,
        step=_step(fields),
        at=as_time(first(fields, *TIME_KEYS)),
    )


def _outcome(fields: Json) -> Outcome | None:
    value = first(fields, *OUTCOME_KEYS)
    reward = as_float(value)
    outcome = reward_outcome(reward) if reward is not None and 0 <= reward <= 1 else as_outcome(value)
    return None if outcome == "unknown" else outcome


def _step(fields: Json) -> int | None:
    value = first(fields, *STEP_KEYS)
    if value is None:
        return None
    number = as_float(value)
    if number is None or not number.is_integer() or not 1 <= number < 2**31:
        raise BadRecordError(f"`step` is {quoted(value)}; it must be a whole number from 1, or left empty")
    return int(number)


FORMAT = RecordFormat(recognises, read)
