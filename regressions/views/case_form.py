"""A case as the fields of the editor's form, and back."""

import json
from typing import Any

import msgspec
from django.http import QueryDict
from django.utils.translation import gettext

from regressions.cases import Case
from workspace.errors import RefusalError
from workspace.paging import whole_number

TEXT_FIELDS = ("id", "title", "goal", "system_prompt")
MARKS = ("critical", "safety", "interactive", "known_failing")
# By name, with the value that an empty box stands for.
JSON_FIELDS: dict[str, Any] = {
    **{name: [] for name in ("acceptable", "forbidden", "goals", "example", "responses", "user_replies")},
    **dict.fromkeys(("tools", "environment", "folder")),
}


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
