"""A draft's notes, each of which opens with its topic, and what they say of the four frozen parts."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from regressions.cases import Case

SUPPLIED = "supplied by hand."
# What the notes of a topic speak of. Once that is changed, they no longer hold.
SUBJECTS: dict[str, Callable[[Case], Any]] = {
    "Environment": lambda case: case.prefix.environment,
    "Tools": lambda case: case.prefix.tools,
    "Goal": lambda case: (case.prefix.goal, case.prefix.progress),
    "Acceptable": lambda case: case.acceptable,
    "Forbidden": lambda case: case.forbidden,
    "Kind": lambda case: case.folder,
    "Example": lambda case: case.example,
}
FROZEN_TOPICS = ("Environment", "Tools", "Goal")


class Part(NamedTuple):
    name: str
    # `recorded`, `supplied`, `inferred`, `with gaps` or `missing`.
    state: str
    notes: list[str]

    @property
    def is_sound(self) -> bool:
        return self.state in ("recorded", "supplied")


def by_topic(notes: list[str]) -> dict[str, list[str]]:
    topics = defaultdict(list)
    for note in notes:
        topics[_topic(note)].append(note.partition(": ")[2])
    return dict(topics)


def notes_after(notes: list[str], old: Case, new: Case) -> list[str]:
    changed = [topic for topic, subject in SUBJECTS.items() if subject(old) != subject(new)]
    kept = [note for note in notes if _topic(note) not in changed]
    if old.prefix.system_prompt != new.prefix.system_prompt:
        kept = [note for note in kept if "system prompt" not in note] + [f"Context: the system prompt was {SUPPLIED}"]
    if old.prefix.dialogue != new.prefix.dialogue:
        kept = [note for note in kept if _topic(note) != "Context"] + [f"Context: {SUPPLIED}"]
    return kept + [f"{topic}: {SUPPLIED}" for topic in changed if topic in FROZEN_TOPICS]


def supplied_notes() -> list[str]:
    return [f"{topic}: {SUPPLIED}" for topic in ("Context", *FROZEN_TOPICS)]


def frozen_parts(case: Case, notes: list[str]) -> list[Part]:
    """A part is `recorded` only where no note has anything to say about it."""
    topics, prefix = by_topic(notes), case.prefix

    def part(name: str, is_there: bool, doubt: str) -> Part:
        said = topics.get(_topic(name), [])
        doubts = [note for note in said if not note.endswith(SUPPLIED)]
        state = "missing" if not is_there else doubt if doubts else "supplied" if said else "recorded"
        return Part(name, state, [note.removeprefix("missing. ") for note in said if note != SUPPLIED])

    tools = part("Tools", prefix.tools is not None, "inferred")
    return [
        part("Context", True, "with gaps"),
        tools._replace(state="inferred") if prefix.tools_source == "inferred" else tools,
        part("Environment", prefix.environment is not None, "with gaps"),
        part("Goal and progress", bool(prefix.goal), "inferred"),
    ]


def _topic(note: str) -> str:
    return note.partition(" ")[0].rstrip(":")
