"""Which files of a folder or an archive are read, and which of them belong together."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

SUFFIXES = frozenset({
    ".json", ".jsonl", ".ndjson", ".traj", ".log", ".eval", ".sse", ".csv", ".tsv",
    ".gz", ".tgz", ".zst", ".zstd", ".zip", ".tar",
})  # fmt: skip
# What agents and operating systems keep beside the trajectories.
SIDE_FILES = re.compile(
    r"(^|/)(\.git/|__MACOSX/|\._|_journal/|(config|sessions-index|summaries|reductions)\.json$)|\.meta\.json$"
)


class Layout(NamedTuple):
    """Files that are read as one: a file of shared facts, if there is one, then the parts."""

    # Matches a part, and captures the folder that the bundle lives in.
    part: re.Pattern[str]
    # Relative to that folder; the first that exists is used.
    headers: tuple[str, ...]
    needs_header: bool


LAYOUTS = (
    # An Inspect .eval archive. An unfinished one has only its journal.
    Layout(re.compile(r"(.*/|)samples/[^/]+\.json"), ("header.json", "_journal/start.json"), needs_header=True),
    # A Harbor trial.
    Layout(re.compile(r"(.*/|)agent/trajectory(?:\.cont-\d+)?\.json"), ("result.json",), needs_header=True),
    # An OpenHands conversation, one event a file.
    Layout(re.compile(r"(.*/|)events/(?:event-\d+-[^/]+|\d+)\.json"), ("base_state.json",), needs_header=False),
    Layout(re.compile(r"(.*/|)event-\d+-[^/]+\.json"), ("base_state.json",), needs_header=False),
)
_DIGITS = re.compile(r"(\d{1,18})")


class Bundle(NamedTuple):
    folder: str
    files: list[str]


def is_trajectory_file(name: str) -> bool:
    # Any suffix, since rotation appends a number or a date.
    return not SUFFIXES.isdisjoint(PurePosixPath(name.lower()).suffixes)


def bundled(names: Collection[str]) -> Iterator[Bundle | str]:
    """Each bundle, then each file that is in none. Side files hold no records, and are left out."""
    left = sorted((name for name in names if not SIDE_FILES.search(name)), key=_natural_order)
    for layout in LAYOUTS:
        parts = defaultdict(list)
        for name in left:
            if match := layout.part.fullmatch(name):
                parts[match[1]].append(name)
        used = set()
        for folder, files in parts.items():
            headers = [folder + header for header in layout.headers if folder + header in names][:1]
            if headers or not layout.needs_header:
                used.update(headers + files)
                yield Bundle(folder, headers + files)
        left = [name for name in left if name not in used]
    yield from left


def _natural_order(name: str) -> list[str | int]:
    return [int(piece) if place % 2 else piece for place, piece in enumerate(_DIGITS.split(name))]
