"""Python and Node scripts that rewrite files, read and never run."""

from attribution.actions.model import FileDeletion, FileEdit
from attribution.actions.recording import Recorder
from attribution.actions.scripts import node, python


def read_script(source: str, arguments: list[str], recorder: Recorder, *, is_node: bool) -> bool:
    """Record the script's changes, and say whether any is to a file that the agent did not make."""
    start = len(recorder.actions)
    if is_node:
        node.read(source, recorder)
    else:
        python.read(source, arguments, recorder)
    return any(isinstance(made, FileEdit | FileDeletion) and not made.own_file for made in recorder.actions[start:])
