"""What a script does to a file's text between reading it and writing it back."""

from typing import NamedTuple

from attribution.actions.recording import Recorder
from attribution.actions.substitution import Substitution


class Replacement(NamedTuple):
    old: str
    new: str
    # -1 for every occurrence.
    limit: int


Rewrite = Replacement | Substitution


def record_rewrites(path: str, rewrites: list[Rewrite], source: str, recorder: Recorder) -> None:
    for rewrite in rewrites:
        if isinstance(rewrite, Replacement):
            recorder.replace(path, rewrite.old, rewrite.new, count=rewrite.limit, recipe=source, may_miss=True)
        else:
            _substitute(path, rewrite, source, recorder)


def _substitute(path: str, substitution: Substitution, source: str, recorder: Recorder) -> None:
    recorder.rewrite(path, lambda text, _: substitution.apply(text), substitution.stated(), source)
