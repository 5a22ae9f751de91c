"""`firstfault grade`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from firstfault.cli.output import print_json, refuse


def grade(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A case file of a suite.")],
) -> None:
    """Grade a JSON list of assistant messages from standard input, for a harness that calls the model itself."""
    from regressions.cases import CaseError
    from regressions.cases.suites import read_case_file, read_settings
    from regressions.grading.conversation import Conversation
    from regressions.grading.verdicts import replay

    suite = next((parent.parent for parent in file.resolve().parents if parent.name == "cases"), file.parent)
    try:
        case, settings = read_case_file(file), read_settings(suite)
        replies = msgspec.json.decode(sys.stdin.buffer.read(), type=list[dict[str, Any]])
    except CaseError as error:
        refuse(f"{file}: {error}")
    except (ValueError, RecursionError) as error:
        refuse(f"standard input: expected a JSON list of assistant messages: {error}")
    if case.folder:
        refuse(f"{file}: a case with a working folder needs `firstfault run`")
    conversation = Conversation(case)
    graded = replay(conversation, replies, settings)
    goes_on = not conversation.is_over and graded.verdict != "error"
    print_json(msgspec.structs.asdict(graded) | {"goes_on": goes_on, "messages": conversation.messages})
