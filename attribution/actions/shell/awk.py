"""`awk` programs that edit lines, put into `sed`'s words."""

import re

from attribution.patterns import deferred

REGEX = r"/(?:[^/\\\n]|\\.)*+/"
STRING = r'"(?:[^"\\\n]|\\.)*+"'
LINE = rf"{REGEX}|NR ?== ?\d+"
RULE = deferred(rf'[\s;]*+((?:{REGEX}|[^{{}};\n/])*+)(?:\{{((?:{STRING}|{REGEX}|[^{{}}"/])*+)\}})?')
ACTION = deferred(
    rf"[\s;]*+(?:(?P<verb>g?sub)\( ?(?P<old>{REGEX}|{STRING}) ?, ?(?P<new>{STRING})(?: ?, ?\$0)? ?\)"
    rf"|print ?(?P<printed>{STRING})|\$0 ?= ?(?P<line>{STRING})|(?P<next>next)|print(?: \$0)?)[ \t]*+(?=[;\n]|$)"
)
LINES = deferred(rf"(!?) ?(?:\$0 ?(!?)~ ?)?({LINE})(?: ?, ?({LINE}))?")
# Conditions on the line number, with `sed`'s address for each.
NUMBERED = {
    r"NR!=(\d+)": "{0}!",
    r"NR<=(\d+)": "1,{0}",
    r"NR>(\d+)": "1,{0}!",
    r"NR>=(\d+)&&NR<=(\d+)": "{0},{1}",
    r"NR<(\d+)\|\|NR>(\d+)": "{0},{1}!",
}
LONGEST_PROGRAM = 5000


def as_sed(program: str) -> str | None:
    """An extended `sed` script. None for a program that keeps state or works on fields."""
    rules = _rules(program.strip()) if len(program) <= LONGEST_PROGRAM else None
    if not rules:
        return None
    if len(rules) == 1 and rules[0][0] and rules[0][1] == "print":
        address = rules[0][0]
        return f"{address[:-1]}d" if address.endswith("!") else f"{address}!d"
    script: list[str] = []
    all_printed = False
    for address, body in rules:
        is_printed, place = all_printed, 0
        while action := ACTION.match(body, place):
            place = action.end()
            if action["verb"]:
                old = action["old"][1:-1]
                old = old.replace("\\\\", "\\") if action["old"][0] == '"' else old
                script.append(f"{address}s\1{old}\1{action['new'][1:-1]}\1{'g' if action['verb'] == 'gsub' else ''}")
            elif text := action["printed"] or action["line"]:
                script.append(f"{address}{'c' if action['line'] else 'a' if is_printed else 'i'}\\\n{text[1:-1]}")
            elif action["next"]:
                script += [] if is_printed else [f"{address}d"]
            else:
                is_printed, all_printed = True, all_printed or not address
        if body[place:].strip("; \t\n"):
            return None
    return "\n".join(script) if all_printed else None


def _rules(program: str) -> list[tuple[str, str]] | None:
    """The address and the actions of each rule."""
    rules, place = [], 0
    while place < len(program):
        found = RULE.match(program, place)
        if not found or found.end() == place or (address := _address(found[1].strip())) is None:
            return None
        rules.append((address, "print" if found[2] is None else found[2].strip()))
        place = found.end()
    return rules


def _address(condition: str) -> str | None:
    if condition in ("", "1"):
        return ""
    if found := LINES.fullmatch(condition):
        return ",".join(end.lstrip("NR= ") for end in found.groups()[2:] if end) + (found[1] or found[2] or "")
    for pattern, address in NUMBERED.items():
        if found := re.fullmatch(pattern, condition.replace(" ", "")):
            return address.format(*found.groups())
    return None
