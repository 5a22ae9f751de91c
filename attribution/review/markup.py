"""Making trajectory text easy to scan. Text is escaped first, and the only tags are the fixed ones written here."""

import json
import re
from typing import Any

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

JSON_WIDTH = 96
JSON_LAID_OUT = 60_000

CODE = re.compile(r"`([^`\n]{1,300})`")
# Markdown's marks stay in the page, unseen, so that a selection quotes the step exactly.
MARKDOWN = re.compile(
    r"(?P<fence>^```[^\n`]{0,30}\n)(?P<block>[^`]*+(?:`(?!``)[^`]*+)*+)(?P<closing>```|\Z)"
    r"|`(?P<code>[^`\n]{1,300})`"
    r"|\*\*(?P<bold>[^*\n]{1,200})\*\*"
    r"|^(?P<hashes>#{1,4} )(?P<heading>[^\n]{1,200})",
    re.MULTILINE,
)
JSON_KEY = re.compile(r"&quot;[^&\n]{1,80}&quot;:")
# Harnesses wrap the request in one of these, and put their own instructions around it.
REQUEST_TAG = re.compile(
    r"<((?:pr|issue|task)[_-]description|problem[_-]statement|user[_-](?:query|request|task)|issue|task|request)>", re.I
)
LEAD_IN = re.compile(r"\A[^:\n]{0,80}\bfollowing\b[^:\n]{0,60}:\s+(?=\S)")
DIFF_HEADER = re.compile(r"\A(?:--- .*\n\+\+\+ .*\n)?(?:@@.*\n)?(?: *\n)*")
HUNK_HEADER = re.compile(r"^@@.*", re.MULTILINE)


class _Number(str):
    """Kept as it was written: 12.50 is not shown as 12.5."""


_DECODER = json.JSONDecoder(
    strict=False, parse_float=_Number, parse_int=_Number, parse_constant=_Number, object_pairs_hook=tuple
)


def sentence(text: str) -> SafeString:
    """One of Firstfault's own, which puts code between backticks."""
    return mark_safe(CODE.sub(r"<code>\1</code>", escape(text)))


def prose(text: str) -> SafeString:
    return mark_safe(MARKDOWN.sub(_styled, escape(text)))


def data(text: str) -> SafeString:
    return mark_safe(JSON_KEY.sub(r"<i>\g<0></i>", escape(text)))


def laid_out(text: str) -> str:
    """JSON with as many fields on a line as fit, and its escapes resolved. Any other text as it is."""
    if len(text) > JSON_LAID_OUT or not text.lstrip().startswith(("{", "[")):
        return text
    try:
        return _lines(_DECODER.decode(text), "").encode(errors="replace").decode()
    except (ValueError, RecursionError):
        return text


def request_in(goal: str) -> str:
    if opening := REQUEST_TAG.search(goal):
        goal = goal[opening.end() :].partition(f"</{opening[1]}>")[0].strip() or goal
        return LEAD_IN.sub("", goal)
    return goal


def bare_diff(diff: str) -> str:
    """Without file and hunk headers, which say nothing that the page does not."""
    return HUNK_HEADER.sub("⋯", DIFF_HEADER.sub("", diff)).rstrip()


def _styled(found: re.Match[str]) -> str:
    if found["fence"]:
        return f'<code class="block"><i>{found["fence"]}</i>{found["block"]}<i>{found["closing"]}</i></code>'
    if found["code"]:
        return f"<code><i>`</i>{found['code']}<i>`</i></code>"
    if found["bold"]:
        return f"<b><i>**</i>{found['bold']}<i>**</i></b>"
    return f"<b><i>{found['hashes']}</i>{found['heading']}</b>"


def _lines(value: Any, indent: str, *, is_after_a_key: bool = False) -> str:
    inner = indent + "  "
    if isinstance(value, tuple):
        brackets, parts = (
            "{}",
            [f"{_lines(key, inner)}: {_lines(entry, inner, is_after_a_key=True)}" for key, entry in value],
        )
    elif isinstance(value, list):
        brackets, parts = "[]", [_lines(entry, inner) for entry in value]
    elif type(value) is str and "\n" in value:
        return '"' + value.replace("\n", f"\n{indent}") + '"'
    else:
        return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)
    if len(flat := ", ".join(parts)) + len(inner) <= JSON_WIDTH and "\n" not in flat:
        return f"{brackets[0]}{flat}{brackets[1]}"
    rows = parts[:1]
    for part in parts[1:]:
        is_record = part.endswith(("}", "]")) or rows[-1].endswith(("}", "]"))
        if is_record or "\n" in rows[-1] + part or len(inner + rows[-1] + part) > JSON_WIDTH:
            rows.append(part)
        else:
            rows[-1] += f", {part}"
    return brackets[0] + (f"\n{inner}" if is_after_a_key else " ") + f",\n{inner}".join(rows) + brackets[1]
