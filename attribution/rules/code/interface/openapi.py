"""OpenAPI and JSON Schema documents, in YAML or indented JSON. Fragments do not parse, so this goes by indentation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from attribution.patterns import deferred
from attribution.rules.code.interface.declarations import Declaration
from attribution.rules.code.interface.routes import VERBS, route_name

DOCUMENT = deferred(
    r"(?:openapi|swagger|asyncapi|(?:^|/)api(?:[-_]?spec)?\b|schema)[^ ]*\.(?:ya?ml|json)$", re.IGNORECASE
)
_LINE = deferred(r"""(\s*)(- )?["']?([^\s"'][^"']*?)["']?(?::(?:\s+(.*?))?)?,?$""")
_ITEM = deferred(r"[\w.-]+")
_PROSE = {"description", "summary", "example", "examples", "info", "servers", "tags", "externalDocs"}
_KEYWORDS = {"schema", "items", "additionalProperties", "properties"}
MAX_DEPTH = 40


@dataclass(eq=False)
class Node:
    key: str
    value: str
    text: str
    indent: int
    parent: "Node | None"
    children: "list[Node]" = field(default_factory=list)

    def get(self, key: str) -> str:
        return next((child.value for child in self.children if child.key == key), "")

    def lineage(self) -> Iterator["Node"]:
        node = self.parent
        while node:
            yield node
            node = node.parent


def declarations(text: str) -> Iterator[Declaration]:
    for node in _nodes(text):
        above = list(node.lineage())
        if not any(up.key in _PROSE and not (up.parent and up.parent.key == "properties") for up in above):
            for declaration in _declared(node, above):
                declaration.deprecated = any(
                    up.get("deprecated") == "true" for up in (node, *node.children[:1], *above[:1])
                )
                yield declaration


def _declared(node: Node, above: list[Node]) -> Iterator[Declaration]:
    parent = above[0].key if above else ""
    owner = next((up.key for up in above if up.key not in _KEYWORDS and up.key != "-"), None)
    kind = node.get("type")
    if node.key.startswith("/"):
        methods = [child.key.upper() for child in node.children if child.key in VERBS.split("|")]
        for method in methods or ["ANY"]:
            yield Declaration("route", "value", route_name(node.key), node.text, wire=method)
    elif not above and node.key in VERBS.split("|"):
        yield Declaration("route", "value", "an operation", node.text, wire=node.key.upper())
    elif parent in ("schemas", "definitions", "$defs"):
        yield Declaration("schema", "type", node.key, node.text)
    elif parent == "properties" or (not above and kind and node.key not in _KEYWORDS | {"-"}):
        yield Declaration("schema", "field", node.key, node.text, owner, type=kind)
    elif node.get("name") and node.get("in"):
        text, required = node.children[0].text, node.get("required") == "true"
        yield Declaration("schema", "field", node.get("name"), text, "parameters", required=required)
    elif node.key == "required" and node.value == "true":
        if not above:
            yield Declaration("schema", "alias", "a parameter", node.text, None, required=True)
    elif node.key in ("required", "enum") and node.value != "false":
        listed = " ".join([node.value, *(item.key for child in node.children for item in (child, *child.children))])
        for item in (item for item in _ITEM.findall(listed) if item != "-"):
            is_required = node.key == "required"
            yield Declaration(
                "schema",
                "alias" if is_required else "value",
                item,
                node.text,
                f"{owner or ''} {node.key}".strip(),
                required=is_required,
            )
    elif not above and node.key == "type":
        yield Declaration("schema", "field", "a property", node.text, None, type=node.value)


def _nodes(text: str) -> list[Node]:
    nodes: list[Node] = []
    stack: list[Node] = []

    def add(key: str, value: str, line: str, indent: int) -> None:
        while stack and (stack[-1].indent >= indent or len(stack) > MAX_DEPTH):
            stack.pop()
        nodes.append(Node(key, value, line.strip(), indent, stack[-1] if stack else None))
        if stack:
            stack[-1].children.append(nodes[-1])
        stack.append(nodes[-1])

    for line in text.splitlines():
        found = _LINE.match(line[:200].partition(" #")[0].rstrip())
        if not found or found[3].startswith(("#", "}", "]")):
            continue
        indent = len(found[1])
        if found[2]:
            # A list may stand level with its key.
            add("-", "", line, indent + 1)
            indent += 2
        add(found[3], (found[4] or "").strip("\"'{ "), line, indent)
    return nodes
