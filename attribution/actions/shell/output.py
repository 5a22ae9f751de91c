"""A shell tool's result, taken out of the wrapping that each agent puts around it."""

import re
from typing import NamedTuple

from attribution.actions.results import BLOCKED_TEXT, OPENING, json_object
from attribution.patterns import deferred
from ingest.trajectory import Call

TAGGED = deferred(
    r"(?:<exception>.{0,2000}?</exception>\s*)?<returncode>(-?\d{1,9})</returncode>\s*(<output>\n)?", re.DOTALL
)
EXIT_CODE = deferred(
    r"^\W{0,2}(?:(?:the )?(?:command|process) (?:\w+ ){1,2}with (?:exit )?(?:code|status)"
    r"|(?:error: )?exit[ _]?(?:code|status)?"
    r"|exited with (?:exit )?code|return ?code|退出码)[ :=：]{1,3}(-?\d{1,9})\b",
    re.IGNORECASE | re.MULTILINE,
)
HEADED = deferred(r"(?:Exit code|Chunk ID|Wall time|Command): .{0,400}?\n(?:Output|Command output):\n", re.DOTALL)
TRAILER = deferred(r"\n?(?:\[The command completed|\[Current working directory|\(Open file: |Shell cwd was reset)")
UNFINISHED = deferred(r"Process running with session|running in (?:the )?background|has no new output after")
TIMED_OUT = deferred(
    r"(?:command|process|execution|</command>)[^\n]{0,40}(?:timed out|took too long)|^timed out|执行超时", re.IGNORECASE
)
# Every match of the pattern holds one of these, which are far quicker to look for.
EXIT_HINTS = ("exit", "code", "status", "退出码")
TIMEOUT_HINTS = ("timed out", "too long", "超时")
CUT = deferred(r"<output_head>|<response clipped>|truncated")
EXIT_KEYS = ("exit_code", "exitCode", "returncode", "return_code", "exit_status", "exit")
TEXT_KEYS = ("output", "stdout", "output_head", "output_tail", "stderr")
TIMEOUT_EXIT_CODE = 124


class Output(NamedTuple):
    # None when the record has no result.
    text: str | None
    exit_code: int | None = None
    # The text is not all that was printed, or not only that.
    inexact: bool = False
    timed_out: bool = False
    unfinished: bool = False
    # The host did not let the command run.
    blocked: bool = False


def read_output(call: Call) -> Output:
    code = call.exit_code
    if (text := call.result) is None:
        return Output(None, 1 if code is None and call.state == "failed" else code, blocked=call.state == "blocked")
    if tagged := TAGGED.match(text):
        body = text[tagged.end() :].removesuffix("</output>").removesuffix("</output_tail>")
        code = int(tagged[1])
        return Output(body, code, not tagged[2], code == TIMEOUT_EXIT_CODE or "timed out" in tagged[0])
    edges = f"{text[:OPENING]}\n{text[-OPENING:]}"
    text, told = _unwrapped(text.replace("\r\n", "\n"))
    code = told if code is None else code
    may_be_late = code != 0 and _has_any(edges, TIMEOUT_HINTS)
    timed_out = code == TIMEOUT_EXIT_CODE or (may_be_late and bool(TIMED_OUT.search(edges)))
    blocked = call.state == "blocked" or (code is None and bool(BLOCKED_TEXT.match(text[:OPENING].partition("\n")[0])))
    unfinished = code in (None, -1) and not timed_out and bool(UNFINISHED.search(edges))
    if code is None and (timed_out or call.state == "failed" or text.startswith("<tool_use_error>")):
        code = 1
    # A terminal's screen also shows the prompt and the command.
    inexact = text.startswith(("New Terminal Output", "Current Terminal Screen")) or "truncated" in text
    return Output(
        text, None if unfinished else code, inexact or bool(CUT.search(edges)), timed_out, unfinished, blocked
    )


def _has_any(text: str, hints: tuple[str, ...]) -> bool:
    return any(map(text.lower().__contains__, hints))


def _unwrapped(text: str) -> tuple[str, int | None]:
    fields = json_object(text) or {}
    if isinstance(metadata := fields.get("metadata"), dict):
        fields |= metadata
    code = next((value for key in EXIT_KEYS if isinstance(value := fields.get(key), int)), None)
    if (parts := [part for key in TEXT_KEYS if isinstance(part := fields.get(key), str)]) or code is not None:
        return "\n".join(filter(None, parts)), code
    edges = (edge for edge in (text[:OPENING], text[-OPENING:]) if _has_any(edge, EXIT_HINTS))
    if found := next(filter(None, map(EXIT_CODE.search, edges)), None):
        code = int(found[1])
    if header := HEADED.match(text):
        text = text[header.end() :]
    if trailer := TRAILER.search(text, max(0, len(text) - OPENING)):
        text = text[: trailer.start()]
    return text, code
