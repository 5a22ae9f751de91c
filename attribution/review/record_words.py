"""The keys and words of an attribution record, in English and in Chinese."""

from typing import Any

from attribution.categories import CATEGORIES
from ingest.values import OUTCOME_WORDS, Json, plain_key

KEYS = {
    "run": "轨迹标识",
    "task_id": "任务标识",
    "version": "版本",
    "outcome": "结论",
    "verdict": "审核结果",
    "first_error": "首个错误",
    "step": "步骤号",
    "category": "类型",
    "action": "动作",
    "evidence": "证据",
    "evidence_step": "证据步骤号",
    "confidence": "置信度",
    "secondary_causes": "次因",
    "consequences": "后果",
    "kind": "类型",
    "note": "说明",
    "recoverable": "可恢复",
    "layer": "修复层",
    "needs_second_look": "待复核",
    "reviewer": "审核人",
    "reviewed_at": "审核时间",
    "snapshot": "证据快照",
}
OTHER_KEYS = {"run_id": "run", "task": "task_id", "created_at": "reviewed_at", "步骤": "step", "备注": "note"}
CHINESE: dict[str, dict[str, str]] = {
    "outcome": {"succeeded": "成功", "partial": "部分成功", "blocked": "被拦截", "failed": "失败", "unknown": "未知"},
    "verdict": {"attributed": "已归因", "not-a-failure": "并非失败", "cannot-tell": "无法判断"},
    "category": {name: category.chinese for name, category in CATEGORIES.items()},
    "layer": {
        "model": "模型",
        "prompt": "提示词",
        "tool-description": "工具描述",
        "permissions": "权限",
        "observation-channel": "观测通道",
        "runtime": "运行时",
        "provider": "模型服务商",
    },
}
YES_OR_NO = {"是": True, "否": False}
# A short form has at least this many characters of a category's name.
SHORTEST_FORM = 2

_KEYS = {
    plain_key(word): name
    for word, name in (*((word, name) for name in KEYS for word in (name, KEYS[name])), *OTHER_KEYS.items())
} | {KEYS["category"]: "category"}
_WORDS: dict[str, dict[str, Any]] = {
    key: {plain_key(word): name for name, chinese in words.items() for word in (name, chinese)}
    for key, words in CHINESE.items()
} | dict.fromkeys(("recoverable", "needs_second_look"), YES_OR_NO)
_WORDS["outcome"] |= {plain_key(word): outcome for outcome, words in OUTCOME_WORDS.items() for word in words}


def in_chinese(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {KEYS[name]: in_chinese(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [in_chinese(inner) for inner in value]
    return CHINESE.get(key, {}).get(value, value)


def in_english(record: Json, within: str = "") -> Json:
    """An unknown key or word is left as it is, for the check to name."""
    english = {}
    for given, value in record.items():
        key = _KEYS.get(plain_key(given), given)
        if key == "category" and within == "consequences":
            key = "kind"
        if isinstance(value, dict):
            value = in_english(value)
        elif isinstance(value, list):
            value = [in_english(entry, key) if isinstance(entry, dict) else entry for entry in value]
        elif isinstance(value, str) and key in _WORDS:
            value = _meaning(key, value)
        english[key] = value
    return english


def _meaning(key: str, given: str) -> Any:
    word, known = plain_key(given), _WORDS[key]
    if word in known:
        return known[word]
    # A short form is a part of the Chinese name that only one category has.
    is_short_form = key == "category" and len(word) >= SHORTEST_FORM and not word.isascii()
    meant = {name for full, name in known.items() if is_short_form and word in full}
    return meant.pop() if len(meant) == 1 else given.strip()
