"""A command line as a flat list of simple commands."""

import itertools
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from attribution.patterns import deferred

BASH = Language(tree_sitter_bash.language())
LONGEST_LINE = 500_000
MOST_COMMANDS = 500
MOST_DEPTH = 60
MOST_HEREDOCS = 50
LONGEST_VARIABLE = 10_000

NEEDS_PARSER = deferred(r"""[\n;&|<>()$`\\"'#{}!]|^\s*\w+=""")
QUOTED_ESCAPE = deferred(r'\\([$`"\\])|\\\n|\$(\w+)|\$\{(\w+)\}')
HEREDOC_ESCAPE = deferred(r"\\([$`\\])|\\\n|\$(\w+)|\$\{(\w+)\}")
BARE_ESCAPE = deferred(r"\\(.)", re.DOTALL)
LINE_END = deferred(rb"(?<!\\)\n")
HEREDOC_OPENING = deferred(rb"<<(-?)[ \t]*['\"\\]?([A-Za-z_][\w.-]{0,80})")
ALTERNATIVES = deferred(r"([\w./-]{0,300})\{([\w./-]*,[\w.,/-]{0,300})\}([\w./-]{0,300})")
LEADING_TABS = deferred(r"^\t+", re.MULTILINE)
C_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
JOINERS = {"&&": "&&", "||": "||", "|": "|", "|&": "|"}
BRANCHES = ("if_statement", "while_statement", "case_statement")
GROUPS = ("compound_statement", "subshell")
PRINTERS = ("cat", "echo", "printf", "head", "tail", "sed", "awk", "grep")
SKIPPED = ("comment", "function_definition")
SHELLS = ("bash", "sh", "zsh")
# Programs that run another, with their options that take a value.
WRAPPERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("time", "nohup", "exec", "npx", "bunx", "uvx", "xvfb-run", "stdbuf"), ()),
    "sudo": ("-u",),
    "env": ("-u",),
    "timeout": ("-s", "-k"),
    "nice": ("-n",),
    "xargs": ("-n", "-I", "-P"),
}
RUNNERS = {
    **dict.fromkeys(("uv", "poetry", "pipenv", "pdm", "hatch", "conda", "micromamba", "coverage"), "run"),
    **dict.fromkeys(("bundle", "pnpm", "npm"), "exec"),
}
RUNNER_OPTIONS: tuple[str, ...] = ("-n", "--name", "--with", "--python", "-p", "--extra", "--group", "--project")
WRAPPER_SETTING = deferred(r"-|\w+=|[\d.]+[smh]?$")


@dataclass(slots=True)
class Simple:
    words: list[str]
    # The first word, without its folder.
    program: str
    # How it follows the command before it: `;`, `&&`, `||` or `|`.
    joiner: str = ";"
    # How many subshells are around it.
    depth: int = 0
    # Inside an `if`, a `while` or a `case`.
    conditional: bool = False
    heredoc: str | None = None
    input_path: str | None = None
    output_path: str | None = None
    appends: bool = False


@lru_cache(maxsize=512)
def parse(line: str) -> list[Simple]:
    """The result is shared between callers, who leave it as it is."""
    flattener = _Flattener()
    flattener.line(line, 0)
    return flattener.commands


def operands(words: list[str], valued: tuple[str, ...] = ()) -> list[str]:
    """The arguments that are no options. `valued` lists the options that take the next word."""
    return [
        word
        for previous, word in itertools.pairwise(words)
        if previous not in valued and word and not word.startswith("-")
    ]


def option(words: list[str], *names: str) -> str | None:
    return next((word for previous, word in itertools.pairwise(words) if previous in names), None)


def c_unescaped(text: str) -> str:
    return BARE_ESCAPE.sub(lambda found: C_ESCAPES.get(found[1], found[0]), text)


def _unwrapped(words: list[str]) -> list[str]:
    start = 0
    while start + 1 < len(words):
        if words[start] in RUNNERS and words[start + 1] == RUNNERS[words[start]]:
            valued, start = RUNNER_OPTIONS, start + 2
        elif words[start] in WRAPPERS:
            valued, start = WRAPPERS[words[start]], start + 1
        else:
            break
        while start < len(words) and WRAPPER_SETTING.match(words[start]):
            start += 2 if words[start] in valued else 1
    is_script = 0 < start < len(words) and words[start].endswith(".py")
    return ["python", *words[start:]] if is_script else words[start:]


def _masked(source: bytes) -> bytes:
    """The grammar ends a heredoc at any line that starts with its delimiter, even indented. Hide those from it.

    Words are cut from the source by position, so they stay as written.
    """
    masked, end = bytearray(source), 0
    for opening in itertools.islice(HEREDOC_OPENING.finditer(source), MOST_HEREDOCS):
        delimiter, tabs = re.escape(opening[2]), rb"\t*" if opening[1] else b""
        if opening.start() >= end and (
            closing := re.compile(rb"\n%b%b\r?\n" % (tabs, delimiter)).search(source, opening.end())
        ):
            end = closing.start()
            for line in re.compile(rb"\n[ \t]*+(?=%b)" % delimiter).finditer(source, opening.end(), end):
                masked[line.end()] = ord("%")
    return bytes(masked)


class _Flattener:
    def __init__(self) -> None:
        self.commands: list[Simple] = []
        self.variables: dict[str, str] = {}
        self.source = b""
        self.joiner = ";"
        self.subshells = self.branches = 0
        self.nodes_left = 20 * MOST_COMMANDS

    def line(self, text: str, depth: int) -> None:
        if not NEEDS_PARSER.search(text):
            self._add(text.split(), depth)
        elif len(text) <= LONGEST_LINE:
            outer, self.source = self.source, text.encode(errors="replace") + b"\n"
            self._walk(Parser(BASH).parse(_masked(self.source) if "<<" in text else self.source).root_node, depth)
            self.source = outer

    def _walk(self, node: Node, depth: int) -> None:
        kind = node.type
        self.nodes_left -= 1
        if depth > MOST_DEPTH or self.nodes_left < 0 or len(self.commands) >= MOST_COMMANDS or kind in SKIPPED:
            return
        if kind == "command":
            self._command(node, depth)
        elif kind in JOINERS:
            self.joiner = JOINERS[kind]
        elif kind == "test_command":
            self._add(["test"], depth)
        elif kind.endswith("_redirect"):
            self._redirect(node, depth)
        elif kind == "variable_assignment":
            name, value = node.children[0], node.child_by_field_name("value")
            self.variables[self._text(name)] = self._word(value)[:LONGEST_VARIABLE] if value else ""
        elif kind == "for_statement":
            self._loop(node, depth)
        else:
            self.subshells += kind == "subshell"
            self.branches += kind in BRANCHES
            first = len(self.commands)
            for child in _unnested(node) if kind == "list" else node.children:
                self._walk(child, depth + 1)
            if kind == "redirected_statement" and node.children[0].type in GROUPS:
                _share_output(self.commands[first:])
            self.subshells -= kind == "subshell"
            self.branches -= kind in BRANCHES

    def _command(self, node: Node, depth: int) -> None:
        words, redirects = [], []
        for child in node.children:
            if (kind := child.type).endswith("_redirect"):
                redirects.append(child)
            elif kind == "concatenation" and (braces := ALTERNATIVES.fullmatch(self._text(child))):
                words += [braces[1] + part + braces[3] for part in braces[2].split(",")]
            elif kind != "variable_assignment":
                words.append(self._word(child))
        self._add(words, depth)
        for redirect in redirects:
            self._redirect(redirect, depth)

    def _add(self, words: list[str], depth: int) -> None:
        words = _unwrapped(words)
        if len(words) > 2 and words[0].rpartition("/")[2] in SHELLS and words[1] in ("-c", "-lc", "-ec", "-ic"):
            self.subshells += 1
            self.line(words[2], depth + 1)
            self.subshells -= 1
        elif words:
            self.commands.append(
                Simple(words, words[0].rpartition("/")[2], self.joiner, self.subshells, self.branches > 0)
            )
        self.joiner = ";"

    def _loop(self, node: Node, depth: int) -> None:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        if variable and body:
            for value in node.children_by_field_name("value"):
                self.variables[self._text(variable)] = self._word(value)[:LONGEST_VARIABLE]
                self._walk(body, depth + 1)

    def _redirect(self, node: Node, depth: int) -> None:
        """The grammar hangs a redirection on a whole list, but the shell gives it to the last command."""
        if not self.commands or (node.parent and node.parent.children[0] == node and node.parent.type != "command"):
            self._add([":"], depth)
        command, children = self.commands[-1], node.children
        if node.type == "heredoc_redirect":
            command.heredoc = self._heredoc(children)
            for child in children:
                if not child.type.startswith("heredoc_"):
                    self._walk(child, depth + 1)
        elif node.type == "herestring_redirect":
            command.heredoc = self._word(children[-1]) + "\n"
        elif len(children) > 1 and (children[0].type != "file_descriptor" or self._text(children[0]) == "1"):
            operator, *targets = children[children[0].type == "file_descriptor" :]
            on_this_line = takewhile(lambda target: not self._text(target).startswith("\n"), targets)
            path, *more = [self._word(target) for target in on_this_line] or [""]
            command.words += more
            if operator.type == "<":
                command.input_path = path
            elif operator.type in (">", ">>", "&>", "&>>", ">|"):
                command.output_path, command.appends = path, operator.type.endswith(">>")

    def _heredoc(self, parts: list[Node]) -> str:
        by_kind = {part.type: part for part in parts}
        opening, body = by_kind.get("heredoc_start"), by_kind.get("heredoc_body")
        if not (opening and body and (line_end := LINE_END.search(self.source, opening.end_byte))):
            return ""
        # The grammar's own start skips blank lines and indentation, and a first line that opens with a backslash.
        text = self.source[line_end.end() : body.end_byte].decode(errors="replace")
        text = LEADING_TABS.sub("", text) if "<<-" in by_kind else text
        is_literal = self._text(opening)[:1] in "'\"\\"
        return text if is_literal else HEREDOC_ESCAPE.sub(self._expanded, text)

    def _text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def _word(self, node: Node) -> str:
        kind, text = node.type, self._text(node)
        if kind == "word" and "\\" not in text:
            return text
        if kind == "raw_string":
            return text[1:-1]
        if kind == "string":
            return QUOTED_ESCAPE.sub(self._expanded, text[1:-1])
        if kind == "concatenation" or (kind == "command_name" and NEEDS_PARSER.search(text)):
            return "".join(map(self._word, node.children))
        if kind == "ansi_c_string":
            return c_unescaped(text[2:-1])
        if kind in ("simple_expansion", "expansion"):
            return self.variables.get(text.strip("${}"), text)
        return BARE_ESCAPE.sub(r"\1", text) if "\\" in text else text

    def _expanded(self, found: re.Match[str]) -> str:
        name = found[2] or found[3]
        return self.variables.get(name, found[0]) if name else found[1] or ""


def _share_output(group: list[Simple]) -> None:
    """In `{ head a; echo x; tail a; } > b`, each command adds its part."""
    if group and all(each.program in PRINTERS for each in group) and not any(each.output_path for each in group[:-1]):
        path, appends = group[-1].output_path, group[-1].appends
        for command, following in itertools.zip_longest(group, group[1:]):
            if following is None or following.joiner != "|":
                command.output_path, command.appends, appends = path, appends, True


def _unnested(node: Node) -> list[Node]:
    """`a && b && c` nests to the left, as deep as the chain is long."""
    later: list[Node] = []
    while node.type == "list" and (children := node.children):
        node = children[0]
        later += children[:0:-1]
    return [node, *reversed(later)]
