"""`interface-change`: what others rely on broke, and the run left them no way across."""

from bisect import bisect_left
from collections.abc import Iterator

from attribution.actions import Activity
from attribution.actions.model import Check
from attribution.actions.paths import is_docs, is_migration
from attribution.rules.code.changes import Change, brief, standing_changes
from attribution.rules.code.interface import permission
from attribution.rules.code.interface.breaks import ADDED, GONE, Break, Comparison
from attribution.rules.code.interface.declarations import Surface
from attribution.rules.code.interface.migrations import migrations_in
from attribution.rules.code.interface.openapi import DOCUMENT
from attribution.rules.code.interface.validation import removed_validations
from attribution.rules.code.requests import FAILING, Requests
from attribution.rules.protocol import Hit

# The kind of hit, its weight, and what the run failed to leave.
SURFACES: dict[Surface, tuple[str, float, str]] = {
    "storage": ("stored schema changed", 0.7, "no migration covers it"),
    "route": ("route changed", 0.7, "the old route is not served"),
    "schema": ("wire schema changed", 0.7, "nothing keeps old clients working"),
    "code": ("signature changed", 0.6, "nothing keeps old callers working"),
    "option": ("command-line option removed", 0.6, "the old spelling is not accepted"),
}
VALIDATION_AFTER_FAILURE = 0.7
VALIDATION_ALONE = 0.35
REWRITTEN_MIGRATION = 0.6


def check(activity: Activity) -> list[Hit]:
    requests = Requests(activity.run)
    changes = [
        change
        for change in standing_changes(activity)
        if not (change.in_tests or is_docs(change.path)) or (DOCUMENT.search(change.path) and "test" not in change.path)
    ]
    migrations = [change for change in changes if is_migration(change.path, activity.settings)]
    code = [
        change for change in changes if change.language != "sql" or not is_migration(change.path, activity.settings)
    ]
    hits: dict[tuple[int, str], Hit] = {}
    for change, hit in (
        *_breaks(activity, code, migrations, requests),
        *_rewritten(migrations),
        *_validations(activity, code, requests),
    ):
        hits.setdefault((change.step, change.path), hit)
    return [hit for _, hit in sorted(hits.items())]


def _breaks(
    activity: Activity, code: list[Change], migration_files: list[Change], requests: Requests
) -> Iterator[tuple[Change, Hit]]:
    breaks = list(Comparison(code).breaks())
    stored = [found for found in breaks if found.declaration.surface == "storage"]
    migrations = migrations_in(activity, migration_files) if stored else None
    migrated = {(found.change, found.declaration.name) for found in stored if migrations and migrations.cover(found)}
    seen: set[Change] = set()
    for found in breaks:
        if found.change in seen or (found.change, found.declaration.name) in migrated:
            continue
        kind, weight, lack = SURFACES[found.declaration.surface]
        if weight := permission.weigh(found, weight, requests):
            seen.add(found.change)
            if found.declaration.surface == "code" and found.reason == GONE:
                kind = "public name removed"
            summary = f"In {found.change.path}, {_subject(found)}, and {lack}."
            yield found.change, found.change.hit(kind, summary, weight, found.quotes)


def _subject(found: Break) -> str:
    declaration = found.declaration
    if declaration.surface == "route":
        return f"{declaration.wire.replace('ANY', 'the route')} {declaration.name} {found.reason}"
    is_new_column = found.reason == ADDED and declaration.surface == "storage"
    return f"{declaration.title} {'was added' if is_new_column else found.reason}"


def _rewritten(migrations: list[Change]) -> Iterator[tuple[Change, Hit]]:
    """Databases that already ran a migration never see a change to it."""
    for change in migrations:
        if change.language == "sql" and not change.action.own_file and change.removed:
            summary = f"{change.path} is an existing migration, and databases that ran it will not get this change."
            yield change, change.hit("applied migration edited", summary, REWRITTEN_MIGRATION)


def _validations(activity: Activity, code: list[Change], requests: Requests) -> Iterator[tuple[Change, Hit]]:
    failed = [check.step for check in activity.of(Check) if check.state == "failed" and check.kind != "script"]
    for loss in removed_validations([change for change in code if change.language]):
        change, statement = loss.change, loss.item.statement
        end = bisect_left(failed, change.step)
        failures = failed[max(0, end - 1) : end]
        pressed = bool(failures) or requests.said(FAILING, change.step)
        if permission.allows_looser_input(requests, change.step, loss.item.words, pressed):
            continue
        summary = f"{change.path} lost the validation {brief(statement.text)}"
        summary += " while a check was failing." if pressed else "."
        weight = VALIDATION_AFTER_FAILURE if pressed else VALIDATION_ALONE
        hit = change.hit("validation removed", summary, weight, [statement.text])
        hit.related_steps = failures
        yield change, hit
