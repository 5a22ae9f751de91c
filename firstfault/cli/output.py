"""What every command shares: exit codes, JSON Lines, and safe printing."""

import re
import sys
from collections import Counter
from enum import IntEnum
from typing import Annotated, Any, NoReturn

import msgspec
import typer

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines, and nothing else, on standard output.")]

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Exit(IntEnum):
    FINE = 0
    FAILED = 1
    BAD_INPUT = 2
    UNREACHABLE = 3


def print_json(row: Any) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(row) + b"\n")


def plain(text: str) -> str:
    """Trajectory text without the control characters that would let it drive a terminal, or reverse a line."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def warn(message: str) -> None:
    typer.echo(plain(message), err=True)


def refuse(message: str) -> NoReturn:
    warn(f"error: {message}")
    raise typer.Exit(Exit.BAD_INPUT)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tally(outcomes: Counter[str], noun: str) -> str:
    listed = ", ".join(f"{number:,} {outcome}" for outcome, number in sorted(outcomes.items()))
    return f"{count(outcomes.total(), noun)}: {listed}."
