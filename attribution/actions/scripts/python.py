"""Python scripts. Constants are followed through names, loops and the script's own functions; every branch is read."""

import ast
import re
import warnings
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from attribution.actions.recording import Recorder
from attribution.actions.scripts.rewrites import Replacement, Rewrite, record_rewrites
from attribution.actions.substitution import LONGEST_TEXT, Substitution

HINTS = (".write", "os.remove", ".unlink(", "shutil.", "inplace=True")
LONGEST_SCRIPT = 100_000
MOST_NODES = 20_000
MOST_CALL_DEPTH = 4
PATH_MAKERS = ("Path", "str", "abspath", "join")
TEXT_METHODS = ("strip", "lstrip", "rstrip")
REGEX_MODES = {"DOTALL": "s", "S": "s", "MULTILINE": "m", "M": "m", "IGNORECASE": "i", "I": "i"}


@dataclass
class Handle:
    path: str
    mode: str


@dataclass
class Written:
    appends: bool
    # None for a part that is computed.
    parts: list[str | None] = field(default_factory=list)


def read(source: str, arguments: list[str], recorder: Recorder) -> None:
    if len(source) <= LONGEST_SCRIPT and any(hint in source for hint in HINTS) and (tree := _parsed(source)):
        reader = _Reader(source, arguments, recorder)
        try:
            reader.visit(tree)
        except RecursionError:
            return
        reader.flush()


@lru_cache(maxsize=64)
def _parsed(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class _Reader(ast.NodeVisitor):
    """Visiting an expression gives its value, or None where that depends on running the script."""

    def __init__(self, source: str, arguments: list[str], recorder: Recorder) -> None:
        self.source, self.arguments, self.recorder = source, arguments, recorder
        self.names: dict[str, Any] = {}
        self.nodes_left, self.depth = MOST_NODES, 0
        self.read_paths: set[str] = set()
        self.written: dict[str, Written] = {}
        self.rewrites: list[Rewrite] = []
        # Lines that the script puts into a list of the file's lines.
        self.new_lines: list[str] = []

    def flush(self) -> None:
        for path, written in self.written.items():
            known = None if None in written.parts else "".join(part or "" for part in written.parts)
            if written.appends:
                self.recorder.append(path, known, self.source)
            elif known is not None or path not in self.read_paths:
                self.recorder.write(path, known, recipe=self.source)
            else:
                record_rewrites(path, self.rewrites, self.source, self.recorder)
                if self.new_lines or not self.rewrites:
                    self.recorder.unreadable(path, self.source, "".join(self.new_lines) or None)
        if self.written:
            self.written, self.rewrites, self.new_lines = {}, [], []

    def visit(self, node: ast.AST) -> Any:
        self.nodes_left -= 1
        return super().visit(node) if self.nodes_left > 0 else None

    def visit_Constant(self, node: ast.Constant) -> Any:
        return node.value

    def visit_Name(self, node: ast.Name) -> Any:
        return self.names.get(node.id)

    def visit_List(self, node: ast.List | ast.Tuple) -> Any:
        return [self.visit(element) for element in node.elts]

    def visit_Tuple(self, node: ast.Tuple) -> Any:
        return self.visit_List(node)

    def visit_Dict(self, node: ast.Dict) -> Any:
        return [[key and self.visit(key), self.visit(value)] for key, value in zip(node.keys, node.values, strict=True)]

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        self.visit(node.value)
        return ["", *self.arguments] if node.attr == "argv" else None

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        listed, place = self.visit(node.value), self.visit(node.slice)
        return (
            listed[place] if isinstance(listed, list) and isinstance(place, int) and 0 <= place < len(listed) else None
        )

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Any:
        return _joined("", [self.visit(part) for part in node.values])

    def visit_FormattedValue(self, node: ast.FormattedValue) -> Any:
        return self.visit(node.value)

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        parts = [self.visit(node.left), self.visit(node.right)]
        return (
            _joined("/" if isinstance(node.op, ast.Div) else "", parts)
            if isinstance(node.op, ast.Add | ast.Div)
            else None
        )

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self._bind(target, value)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        held, added = self.visit(node.target), self.visit(node.value)
        if (joined := _joined("", [held, added])) is None:
            self._add_lines(added)
        self._bind(node.target, joined)

    def visit_withitem(self, node: ast.withitem) -> None:
        value = self.visit(node.context_expr)
        if node.optional_vars:
            self._bind(node.optional_vars, value)

    def visit_For(self, node: ast.For) -> None:
        values = self.visit(node.iter)
        for value in list(values) if isinstance(values, list) and values else [None]:
            if self.nodes_left > 0:
                self._bind(node.target, value)
                for statement in node.body:
                    self.visit(statement)

    def visit_comprehension(self, node: ast.comprehension) -> None:
        """`[line for line in lines if "x" not in line]` deletes lines."""
        self.generic_visit(node)
        match node.ifs:
            case [ast.Compare(left=left, ops=[ast.NotIn()])] if isinstance(text := self.visit(left), str):
                self.rewrites.append(Substitution(rf"(?m)^.*{re.escape(text)}.*\n", ""))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        self.names[node.name] = node

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        """Its methods run only if something else calls them."""

    def visit_Call(self, node: ast.Call) -> Any:
        is_method = isinstance(node.func, ast.Attribute)
        name = node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
        owner = self.visit(node.func.value) if isinstance(node.func, ast.Attribute) else None
        given = [self.visit(argument) for argument in node.args]
        named = {keyword.arg: self.visit(keyword.value) for keyword in node.keywords}
        if not is_method and isinstance(function := self.names.get(name), ast.FunctionDef):
            return self._call(function, given, named)
        if name in ("sub", "subn", "compile", "escape", "replace"):
            return self._rewrite(name, node, owner, given, named)
        if name in ("append", "extend", "insert"):
            if isinstance(owner, list) and name == "append":
                # What else the list gets depends on the branches taken.
                owner.append(None)
            self._add_lines(given[-1] if given else None)
            return None
        if name in TEXT_METHODS and isinstance(owner, str) and not given:
            return getattr(owner, name)()
        if name in PATH_MAKERS and owner is None:
            return _joined("/", given)
        if name in ("input", "FileInput") and named.get("inplace") and given and isinstance(given[0], str):
            self.read_paths.add(given[0])
            self._write(given[0], None, "w")
        if name in ("items", "resolve"):
            return owner
        return self._touch_file(name, node, [*([] if owner is None else [owner]), *given, named.get("mode"), None])

    def _call(self, function: ast.FunctionDef, given: list[Any], named: dict[Any, Any]) -> None:
        if self.depth < MOST_CALL_DEPTH:
            outer, self.depth = self.names, self.depth + 1
            parameters = [parameter.arg for parameter in function.args.args]
            self.names = outer | dict.fromkeys(parameters) | dict(zip(parameters, given, strict=False)) | named
            for statement in function.body:
                self.visit(statement)
            self.names, self.depth = outer, self.depth - 1

    def _rewrite(self, name: str, node: ast.Call, owner: Any, given: list[Any], named: dict[Any, Any]) -> Any:
        values = [*([owner] if isinstance(owner, str) and name != "replace" else []), *given, None, None, None, None]
        old, new = values[:2]
        if not isinstance(old, str):
            return None
        if name == "escape":
            return re.escape(old)
        modes = {REGEX_MODES.get(part.attr, "") for part in ast.walk(node) if isinstance(part, ast.Attribute)}
        pattern = f"(?{flags}){old}" if (flags := "".join(sorted(modes))) else old
        if name == "compile":
            return pattern
        count = named.get("count", values[2 if name == "replace" else 3])
        if isinstance(new, str) and name != "replace":
            self.rewrites.append(Substitution(pattern, new, count if isinstance(count, int) else 0))
        elif isinstance(new, str) and owner is None:
            self.rewrites.append(Replacement(old, new, count if isinstance(count, int) else -1))
        return None

    def _touch_file(self, name: str, node: ast.Call, values: list[Any]) -> Handle | None:
        subject, other = values[:2]
        if isinstance(subject, Handle):
            if name in ("write", "writelines"):
                self._write(
                    subject.path, _joined("", other) if isinstance(other, list) and other else other, subject.mode
                )
        elif not isinstance(subject, str):
            if name == "write_text" or (name == "open" and "w" in values):
                self.recorder.changed_unknown_files(self.source)
        elif name in ("open", "read_text"):
            mode = other if name == "open" and isinstance(other, str) else "r"
            if "r" in mode:
                self.flush()
                self.read_paths.add(subject)
            return Handle(subject, mode) if name == "open" else None
        elif name == "write_text":
            self._write(subject, other, "w")
        elif name == "unlink" or (name == "remove" and ast.unparse(node.func) == "os.remove"):
            self.flush()
            self.recorder.delete(self.recorder.files.get(subject))
        elif name in ("copy", "copyfile", "copy2", "move", "rename") and isinstance(other, str):
            self.flush()
            self.recorder.copy(subject, other, move=name in ("move", "rename"))
        return None

    def _write(self, path: str, text: Any, mode: str) -> None:
        self.written.setdefault(path, Written("a" in mode)).parts.append(text if isinstance(text, str) else None)

    def _bind(self, target: ast.AST, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            fits = isinstance(value, list) and len(value) == len(target.elts)
            for place, element in enumerate(target.elts):
                self._bind(element, value[place] if fits else None)
        elif isinstance(target, ast.Subscript):
            self._add_lines(value)

    def _add_lines(self, value: Any) -> None:
        lines = value if isinstance(value, list) else [value]
        self.new_lines += [line.removesuffix("\n") + "\n" for line in lines[:1000] if isinstance(line, str)]


def _joined(separator: str, parts: list[Any]) -> str | None:
    is_known = all(isinstance(part, str) for part in parts) and sum(map(len, parts)) <= LONGEST_TEXT
    return separator.join(parts) if is_known else None
