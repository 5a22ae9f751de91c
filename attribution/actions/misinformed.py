"""Look-ups that failed only because the user gave a wrong id or name."""

import re

from attribution.actions.model import BusinessCall
from attribution.actions.results import OPENING
from attribution.patterns import deferred
from ingest.trajectory import PERSON, Call, Run
from ingest.values import strings_in

NO_SUCH_RECORD = deferred(
    r"not[ _]?found|no (?:such|match|\w+ (?:found|with|for|match))|n[o']t (?:exist|find|match)|\b404\b"
    r"|(?:unknown|invalid) (?!tool|function|arg|param|field|type|format|json)|不存在|未找到|找不到|查无|没有找到|无效",
    re.IGNORECASE,
)
PUNCTUATION = deferred(r"[\W_]")
REQUEST_READ = 5000
# Each costs a pass over the run.
MOST_JUDGED = 20


def misinformed_look_ups(run: Run, calls: list[BusinessCall]) -> set[int]:
    failed = [call.step for call in calls if call.effect != "write" and call.state == "failed"]
    worked = {call.step for call in calls if call.state == "success"}
    return {number for number in failed[:MOST_JUDGED] if _passed_on_what_it_was_told(run, number, worked)}


def _passed_on_what_it_was_told(run: Run, number: int, worked: set[int]) -> bool:
    call = run.step(number).call
    if not call or not NO_SUCH_RECORD.search((call.result or "")[:OPENING]) or not (values := _values(call)):
        return False
    told = _bare(" ".join(step.text[:REQUEST_READ] for step in run.steps[:number] if step.actor == PERSON))
    if not all(value in told for value in values):
        return False
    for other, again in run.calls():
        # The user was right if the same values work with another tool or spelling, and asking twice is a slip.
        is_telling = other in worked if other > number else other != number and again.name == call.name
        if is_telling and _values(again) == values:
            return False
    return True


def _values(call: Call) -> set[str]:
    arguments = call.arguments.values() if isinstance(call.arguments, dict) else ()
    numbers = [str(value) for value in arguments if type(value) is int]
    return {_bare(value) for value in (*strings_in(list(arguments)), *numbers)} - {""}


def _bare(text: str) -> str:
    return PUNCTUATION.sub("", text).lower()
