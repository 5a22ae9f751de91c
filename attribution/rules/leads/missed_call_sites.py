"""A name was removed or its parameters changed, and uses that a search had shown were left as they were."""

import re
from collections.abc import Container, Iterator

from attribution.actions import Activity, paths
from attribution.actions.model import FileDeletion, FileEdit, Search
from attribution.patterns import deferred
from attribution.rules.protocol import Hit, Rule

IDENTIFIER = deferred(r"[A-Za-z_]\w{3,}")
DEFINITION = deferred(
    r"(?:\b(?:def|function|func|fn|class|interface|struct|type|const)|\bfunc \([^)\n]{0,80}\)"
    r"|\b(?:public|protected) (?:static )?[\w<>\[\]]+) (\w+)(?:\(([^()]{0,500})\))?"
)
OPTIONAL = deferred(r"=|\?|^\s*[*/]|\.\.\.")
NESTED = deferred(r"\[[^]]*\]|<[^>]*>")
RECEIVERS = ("", "self", "cls", "&self", "&mut self")
COMMENT = ("#", "//", "*", "/*")
MOST_NAMED = 3


def check(activity: Activity) -> Iterator[Hit]:
    searches: dict[str, list[Search]] = {}
    for search in activity.of(Search):
        for name in set(IDENTIFIER.findall(search.pattern.replace("\\b", " "))) if search.hits else ():
            searches.setdefault(name, []).append(search)
    edits = [edit for edit in activity.of(FileEdit) if edit.state == "success" and not edit.reverted]
    touched = {edit.path for edit in edits} | {deletion.path for deletion in activity.of(FileDeletion)}
    # A later edit may bring a definition back, or keep it as an alias.
    changed: dict[str, tuple[FileEdit, int | None]] = {}
    for edit in edits if searches else ():
        may_change = not edit.own_file and any(map((edit.before or "").__contains__, searches))
        if not may_change and not any(map((edit.after or "").__contains__, changed)):
            continue
        before, after = _definitions(edit.before or "", searches), _definitions(edit.after or "", searches)
        for name in after.keys() & changed.keys():
            if after[name] == changed[name][1]:
                del changed[name]
        for name in sorted(before) if edit.after is not None and not edit.own_file else ():
            is_gone = not re.search(rf"\b{name}\b", edit.after or "")
            if is_gone or (name in after and after[name] != before[name] and not _has_more_options(name, edit)):
                changed.setdefault(name, (edit, before[name]))
    # A glob, or a search piped into sed, may have changed any file.
    if not any("*" in path for path in touched):
        for name, (edit, _) in changed.items():
            yield from _left(name, edit, searches[name], touched)


def _definitions(code: str, names: Container[str]) -> dict[str, int | None]:
    """Each of these names that it defines, with the number of parameters that a caller must give."""
    return {
        found[1]: None if found[2] is None else sum(not OPTIONAL.search(part) for part in _parameters(found[2]))
        for found in DEFINITION.finditer(code)
        if found[1] in names
    }


def _parameters(listed: str) -> list[str]:
    return [part for part in NESTED.sub("", listed).split(",") if part.strip() not in RECEIVERS]


def _has_more_options(name: str, edit: FileEdit) -> bool:
    """A parameter that gains a default breaks no caller."""
    old, new = (
        next(_parameters(found[2] or "") for found in DEFINITION.finditer(code or "") if found[1] == name)
        for code in (edit.before, edit.after)
    )
    return len(new) >= len(old) and sum(not OPTIONAL.search(part) for part in new) < len(old)


def _left(name: str, edit: FileEdit, searches: list[Search], touched: set[str]) -> Iterator[Hit]:
    use = deferred(rf"\b{name}\b")
    hits = [
        (search.step, path, line) for search in searches for path, line in search.hits if not line or use.search(line)
    ]
    # With a second definition of the name, nothing says which one a use means.
    if name.startswith("__") or any(path != edit.path and _definitions(line, (name,)) for _, path, line in hits):
        return
    left = {
        path: step
        for step, path, line in hits
        if path not in touched
        and paths.is_code(path)
        and not paths.is_docs(path)
        and not line.strip().startswith(COMMENT)
    }
    if left:
        named = ", ".join(list(left)[:MOST_NAMED])
        more = f" and {len(left) - MOST_NAMED} more" if len(left) > MOST_NAMED else ""
        yield Hit(
            step=edit.step,
            summary=f"`{name}` changed, and its uses in {named}{more} were found but not edited.",
            evidence=next(line.strip() for line in (edit.before or "").split("\n") if use.search(line)),
            weight=0.5,
            kind="uses left unchanged",
            related_steps=sorted(set(left.values())),
        )


RULE = Rule("missed-call-sites", 1, "incomplete-change", "Call sites that a search showed and the edit left.", check)
