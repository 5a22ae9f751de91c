"""Whether a run left a migration for a change to stored data."""

from dataclasses import dataclass

from attribution.actions import Activity
from attribution.actions.model import FileEdit
from attribution.patterns import deferred
from attribution.rules.code.changes import Change
from attribution.rules.code.interface.breaks import Break

GENERATES = deferred(
    r"makemigrations|alembic\b.{0,60}\brevision|\bdb (?:migrate|revision)\b|aerich migrate|prisma migrate (?:dev|diff)"
    r"|migration:(?:generate|create)|migrate:make|drizzle-kit generate|diesel migration generate|sqlx migrate add"
    r"|migrate (?:create|diff)|goose\b.{0,60}\bcreate|liquibase\b.{0,60}diff|(?:create|generate|make)[_-]migration"
)
_ONLY_LOOKS = deferred(r"--(?:check|dry-run|help)\b|^\W*(?:echo|grep)\b")
_MADE_NOTHING = deferred(
    r"Traceback \(|No changes detected|No changes in (?:database )?schema|Already in sync|No schema changes"
)
_OPERATION = deferred(r"(?:add|remove|alter|rename|drop|create|delete)(?:field|column|table|model)")
_PUNCTUATION = deferred(r"[\W_]+")


@dataclass
class Migrations:
    # The last step that generated one, or 0.
    generated_at: int
    # The text of those written by hand, without case or punctuation.
    written: str
    # One of them does not spell out its operations, so it may cover anything.
    is_open_ended: bool

    def cover(self, found: Break) -> bool:
        if self.generated_at >= found.change.step:
            return True
        name = _plain(found.declaration.name)
        unnamed = " " in found.declaration.name
        # A migration that spells out its operations has to mention what changed.
        return self.is_open_ended or (bool(self.written) and (unnamed or name in self.written))


def migrations_in(activity: Activity, files: list[Change]) -> Migrations:
    generated_at = 0
    for number, call in activity.run.calls():
        arguments = call.arguments.items() if isinstance(call.arguments, dict) else [("command", call.arguments)]
        command = " ".join(
            [
                call.name,
                *(
                    str(value)[:2000]
                    for key, value in arguments
                    if key in ("command", "cmd", "commands", "script", "args")
                ),
            ]
        )
        if GENERATES.search(command) and not _ONLY_LOOKS.search(command.removeprefix(call.name)):
            worked = activity.states.get(number) not in ("failed", "blocked")
            generated_at = number if worked and not _MADE_NOTHING.search(call.result or "") else generated_at
    edits = [change for change in files if isinstance(change.action, FileEdit) and change.name != "__init__.py"]
    texts = [_plain(change.texts[1]) for change in edits]
    return Migrations(generated_at, " ".join(texts), not all(map(_OPERATION.search, texts)))


def _plain(text: str) -> str:
    return _PUNCTUATION.sub("", text.lower())
