"""Node scripts. Only literals, and names bound to literals, are followed."""

import re

from attribution.actions.recording import Recorder
from attribution.actions.scripts.rewrites import Replacement, Rewrite, record_rewrites
from attribution.actions.shell.parsing import c_unescaped
from attribution.actions.substitution import Substitution
from attribution.patterns import deferred

LONGEST_SCRIPT = 50_000
STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|`(?:[^`\\]|\\.)*`"""
VALUE = rf"{STRING}|\w+"
STATEMENT = deferred(
    rf"\b(?P<name>\w+)\s*=\s*(?P<literal>{STRING})(?!\s*\+)"
    rf"|\.replace(?P<all>All)?\(\s*(?:(?P<old>{VALUE})|/(?P<pattern>(?:[^/\\\n]"
    rf"|\\.)+)/(?P<flags>\w*))\s*,\s*(?P<new>{VALUE})\s*\)"
    rf"|\b(?P<verb>writeFile|appendFile|unlink"
    rf"|rm)(?:Sync)?\(\s*(?P<path>{VALUE})\s*(?:,\s*(?P<content>{VALUE})(?=\s*[,)]))?"
)
HINTS = ("writeFile", "appendFile", "unlink", "rmSync")


def read(source: str, recorder: Recorder) -> None:
    if len(source) > LONGEST_SCRIPT or not any(hint in source for hint in HINTS):
        return
    names: dict[str, str] = {}

    def value(token: str | None) -> str | None:
        return c_unescaped(token[1:-1]) if token and token[0] in "'\"`" else names.get(token or "")

    rewrites: list[Rewrite] = []
    # In `writeFileSync(path, text.replace(...))` the write comes first in the source.
    waiting: str | None = None
    for found in STATEMENT.finditer(source):
        if found["name"]:
            names[found["name"]] = value(found["literal"]) or ""
        elif found["verb"] and (path := value(found["path"])):
            _flush(waiting, rewrites, source, recorder)
            waiting = _write(found["verb"], path, value(found["content"]), recorder)
            if found["content"]:
                _flush(waiting, rewrites, source, recorder)
                waiting = None
        elif (new := value(found["new"])) is not None and found["pattern"]:
            modes = "".join(mode for mode in "ims" if mode in found["flags"])
            template = re.sub(r"\$(\d)", r"\\g<\1>", new.replace("\\", "\\\\"))
            pattern = f"(?{modes}){found['pattern']}" if modes else found["pattern"]
            rewrites.append(Substitution(pattern, template, 0 if "g" in found["flags"] else 1))
        elif new is not None and (old := value(found["old"])):
            rewrites.append(Replacement(old, new, -1 if found["all"] else 1))
    _flush(waiting, rewrites, source, recorder)


def _write(verb: str, path: str, content: str | None, recorder: Recorder) -> str | None:
    """Gives the path back when what is written is the file's own text, rewritten."""
    if verb in ("unlink", "rm"):
        recorder.delete(recorder.files.get(path))
    elif verb == "appendFile":
        recorder.append(path, content)
    elif content is not None:
        recorder.write(path, content)
    else:
        return path
    return None


def _flush(path: str | None, rewrites: list[Rewrite], source: str, recorder: Recorder) -> None:
    if path and rewrites:
        record_rewrites(path, rewrites, source, recorder)
        rewrites.clear()
    elif path:
        recorder.unreadable(path, source)
