"""Turning what tools and commands did to files into actions, with the context that the run has shown."""

from attribution.actions.files import Change, File, Files
from attribution.actions.known_text import KnownText, Transform, changed_region
from attribution.actions.model import Action, FileDeletion, FileEdit, FileRead, State
from attribution.actions.patches import FilePatch, Hunk
from attribution.actions.paths import is_scratch
from attribution.actions.substitution import LONGEST_TEXT, replaced

RECIPE_LENGTH = 2000
# How far back an edit is compared with earlier ones, to see whether it undoes them.
UNDO_REACH = 20


class Recorder:
    """`step` and `state` are those of the call or command being read."""

    def __init__(self) -> None:
        self.actions: list[Action] = []
        self.files = Files()
        self.step = 0
        self.state: State = "unknown"
        # The last step that changed files which it does not name, and its command.
        self.unknown_change: tuple[int, str] | None = None

    @property
    def applies(self) -> bool:
        return self.state not in ("failed", "blocked")

    def read(self, path: str, content: str | None, *, whole: bool = False, first_line: int | None = None) -> File:
        file = self.files.get(path)
        content = content if self.state == "success" else None
        self.actions.append(FileRead(step=self.step, state=self.state, path=file.path, content=content))
        if self.state == "success":
            file.exists = True
        if content is not None and whole:
            file.text = KnownText(content, complete=True)
            self.files.shown[file] = None
        elif content:
            file.text.see(content, first_line)
        return file

    def write(self, path: str, content: str | None, *, is_new: bool | None = None, recipe: str = "") -> None:
        """`is_new` is what the tool said, which counts only for a file that the run has not shown."""
        file = self.files.get(path)
        existed = self.files.existed(file) if is_new is None or file.exists is not None else not is_new
        # A file that the agent deleted and wrote again is still not its own.
        deleted = next((known for change, known in file.history[-1:] if isinstance(change, FileDeletion)), None)
        file.own = file.own or not (existed or deleted)
        before = (deleted or file.text).whole
        if deleted and self.applies:
            file.undo(self.step, keep=len(file.history) - 1)
        edit = self._edit(file, before, content, recipe)
        edit.whole_file = True
        self._keep(file, edit, KnownText(content or "", complete=content is not None))

    def append(self, path: str, content: str | None, recipe: str = "") -> None:
        file = self.files.get(path)
        file.own = file.own or (is_scratch(file.path) and not self.files.existed(file))
        if content is not None and file.text.complete:
            self.rewrite(path, lambda text, _: text + content, ("", content), recipe)
        else:
            self._keep(file, self._edit(file, "", content, recipe), file.text.unplaced(content or ""))

    def replace(
        self, path: str, old: str, new: str, *, count: int = 1, recipe: str = "", may_miss: bool = False
    ) -> None:
        self.rewrite(path, lambda text, _: replaced(text, old, new, count), (old, new), recipe, may_miss=may_miss)

    def rewrite(
        self,
        path: str,
        transform: Transform,
        stated: tuple[str | None, str | None],
        recipe: str = "",
        *,
        may_miss: bool = False,
    ) -> None:
        """`stated` is the before and after that the edit itself gives, for where the run never showed the place.

        `may_miss` marks a way of editing that does not complain when it matches nothing.
        """
        file = self.files.get(path)
        if found := file.text.changed(transform):
            self._keep(file, self._edit(file, *changed_region(found[0], found[1]), recipe), found[2])
        elif may_miss and file.text.complete:
            self.actions.append(edit := self._edit(file, *stated, recipe))
            edit.state = "failed"
        else:
            self._keep(file, self._edit(file, *stated, recipe), file.text.unplaced(stated[1] or "", stated[0] or ""))

    def unreadable(self, path: str, recipe: str, after: str | None = None) -> None:
        file = self.files.get(path)
        self._keep(file, self._edit(file, None, after, recipe), KnownText())

    def changed_unknown_files(self, recipe: str) -> None:
        if self.applies:
            self.unknown_change = self.step, recipe[:RECIPE_LENGTH]
            self.files.doubt_texts()

    def delete(self, file: File, moved_to: str | None = None) -> None:
        deletion = FileDeletion(
            step=self.step,
            state=self.state,
            path=file.path,
            before=file.text.whole,
            moved_to=moved_to,
            own_file=file.own,
        )
        self.actions.append(deletion)
        if self.applies:
            file.history.append((deletion, file.text))
            file.text, file.exists, self.files.changed[file] = KnownText(), False, None

    def copy(self, source_path: str, target_path: str, *, move: bool = False) -> None:
        source, target = self.files.get(source_path), self.files.get(target_path)
        if source.copy_of and source.copy_of[0] is target and not source.history:
            if self.applies:
                target.undo(self.step, keep=source.copy_of[1])
            return
        if source.draft_of and source.draft_of[0] is target:
            source.draft_of[1](target_path)
        elif self.files.existed(target) and (not target.own or source.own):
            self.write(target_path, source.text.whole, recipe=f"{'mv' if move else 'cp'} {source_path} {target_path}")
        elif self.applies:
            target.exists, target.own, target.text = True, source.own or not move, source.text.copy()
            target.copy_of, target.history = (source, len(source.history)), []
        if move:
            self.delete(source, moved_to=target.path)

    def patch(self, patch: FilePatch) -> None:
        if patch.kind == "delete":
            self.delete(self.files.get(patch.path))
        elif patch.kind == "add":
            self.write(patch.path, "".join(hunk.texts()[1] for hunk in patch.hunks), is_new=True)
        else:
            for hunk in patch.hunks:
                self._hunk(patch.path, hunk)
            if patch.moved_to:
                self.copy(patch.path, patch.moved_to, move=True)

    def _hunk(self, path: str, hunk: Hunk) -> None:
        old, new = hunk.texts()

        def apply(text: str, _: bool) -> str:
            start = max(0, text.find(hunk.heading.strip()))
            return text[:start] + text[start:].replace(old, new, 1) if old else text

        heading = f"{hunk.heading}\n" if hunk.heading and hunk.heading.strip() not in old else ""
        self.rewrite(path, apply, (heading + old, heading + new))

    def _edit(self, file: File, before: str | None, after: str | None, recipe: str) -> FileEdit:
        return FileEdit(
            step=self.step,
            state=self.state,
            path=file.path,
            before=before,
            after=after,
            own_file=file.own,
            recipe=recipe[:RECIPE_LENGTH],
        )

    def _keep(self, file: File, edit: FileEdit, known: KnownText) -> None:
        self.actions.append(edit)
        if not self.applies:
            return
        file.history.append((edit, file.text))
        self.files.changed[file], file.exists, file.draft_of = None, True, None
        if not file.own and (keep := _undone_from(file.history, known)) is not None:
            # The edit and its undoing cancel out, so neither stands.
            file.undo(self.step, keep)
        file.text = known if len(known.placed) <= LONGEST_TEXT else KnownText()
        if len(file.history) > UNDO_REACH + 1:
            # Keeping every version of a file through a long run would take too much memory.
            file.history[-UNDO_REACH - 1] = file.history[-UNDO_REACH - 1][0], KnownText()


def _undone_from(history: list[tuple[Change, KnownText]], now: KnownText) -> int | None:
    last = history[-1][0]
    for place in range(max(0, len(history) - UNDO_REACH), len(history) - 1):
        change, known = history[place]
        if now.placed and known.placed == now.placed:
            return place
        if place == len(history) - 2 and isinstance(change, FileEdit) and isinstance(last, FileEdit):
            is_inverse = (change.before, change.after) == (last.after, last.before)
            return place if is_inverse and change.before and change.after else None
    return None
