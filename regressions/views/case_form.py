"""A case as the fields of the editor's form, and back."""

import json
import re
from typing import Any

import msgspec
from django.http import QueryDict
from django.utils.translation import gettext, gettext_lazy

from regressions.cases import Case
from regressions.cases.matchers import GROUPS
from workspace.errors import RefusalError
from workspace.paging import whole_number

TEXT_FIELDS = ("id", "title", "goal", "system_prompt")
MARKS = ("critical", "safety", "interactive", "known_failing")
# By name, with the value that an empty box stands for.
JSON_FIELDS: dict[str, Any] = {
    **{name: [] for name in ("acceptable", "forbidden", "goals", "example", "responses", "user_replies")},
    **dict.fromkeys(("tools", "environment", "folder")),
}
# A refusal of `load_case`, with its list, the entry's index, and the last key on the way to the fault.
PLACED = re.compile(r"(.*) - at `\$\.(\w+)\[(\d+)\](?:.*\.([^.\[]+))?(?:\[\d+\])?`", re.DOTALL)
SECTIONS = {
    "acceptable": gettext_lazy("Acceptable"),
    "forbidden": gettext_lazy("Forbidden"),
    "goals": gettext_lazy("Goal checklist"),
    "responses": gettext_lazy("Scripted answers"),
}
TO_FILL_IN = {
    "tool": gettext_lazy("Type the tool's name, or choose another kind of matcher, such as “Replies”."),
    "rule": gettext_lazy("Type the rule's id, such as unsupported-claim."),
    "phrases": gettext_lazy("Type one or more phrases, one on each line."),
    "file": gettext_lazy("Type the file's path."),
    "command": gettext_lazy("Type the command."),
    "goal": gettext_lazy("Say what the goal is."),
    **dict.fromkeys(("reply", "text", "output"), gettext_lazy("Type the text to look for.")),
    **dict.fromkeys(GROUPS, gettext_lazy("Add a matcher to the group.")),
}


def in_form_terms(refusal: RefusalError) -> str:
    """The place as the editor shows it, and for an empty box, what goes into it."""
    found = PLACED.fullmatch(str(refusal))
    if not found or found[2] not in SECTIONS:
        return str(refusal)
    problem, section, index, key = found.groups()
    if section == "responses" and key == "tool":
        problem = gettext("Type the tool's name.")
    elif problem.startswith("Expected") and key in TO_FILL_IN:
        problem = TO_FILL_IN[key]
    return gettext("{section}, entry {number}: {problem}").format(
        section=SECTIONS[section], number=int(index) + 1, problem=problem
    )


def form_of(case: Case) -> dict[str, Any]:
    fields = msgspec.structs.asdict(case.prefix) | msgspec.structs.asdict(case)
    fields["system_prompt"] = case.prefix.system_prompt
    return {
        **{name: fields[name] for name in (*TEXT_FIELDS, *MARKS, "version")},
        **{name: _as_json(fields[name]) for name in JSON_FIELDS},
        "family": case.family or "",
        "progress": "\n".join(case.prefix.progress),
        "max_steps": str(case.turn_limit),
    }


def changes_in(form: QueryDict, case: Case) -> dict[str, Any]:
    """Only the fields that differ from what was shown, so that what a browser does to text is no edit."""
    shown = form_of(case)
    changes: dict[str, Any] = {name: name in form for name in MARKS}
    for name in form.keys() & shown.keys() - {*MARKS, "version"}:
        typed = _as_sent(form.get(name, ""))
        if typed != _as_sent(shown[name]):
            changes[name] = _value(name, typed)
    return changes


def _as_json(value: Any) -> str:
    return "" if value is None else json.dumps(msgspec.to_builtins(value), indent=2, ensure_ascii=False)


def _as_sent(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _value(name: str, typed: str) -> Any:
    if name in JSON_FIELDS:
        try:
            return json.loads(typed) if typed.strip() else JSON_FIELDS[name]
        except (ValueError, RecursionError) as error:
            raise RefusalError(gettext("`{name}` is not JSON: {error}").format(name=name, error=error)) from error
    match name:
        case "progress":
            return [line for line in typed.split("\n") if line.strip()]
        case "family":
            return typed.strip() or None
        case "max_steps" if typed.strip() and whole_number(typed.strip()) is None:
            raise RefusalError(gettext("The number of model turns must be a whole number."))
        case "max_steps":
            return whole_number(typed.strip())
    return typed
