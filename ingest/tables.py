"""Reading CSV as spreadsheets save it: any usual separator, title rows above the header, and empty rows."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ingest.items import Rejected
from ingest.values import Json, plain_key

SEPARATORS = ",;\t|"
# A table's rows are about runs, so its header is the row that names this column.
RUN_COLUMNS = ("runid", "run", "traceid", "conversationid", "taskid", "轨迹标识", "运行标识", "运行id", "轨迹id")
NOT_UTF8 = "not UTF-8 text; save it as UTF-8"
_UNDECODED = re.compile("[\udc80-\udcff]")
_LINE_ENDS = re.compile(r"(?<=\r)(?!\n)")


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def text_lines(lines: Iterable[bytes]) -> Iterator[str]:
    for line in lines:
        yield from filter(None, _LINE_ENDS.split(line.decode("utf-8-sig", "surrogateescape")))


def find_header(head: Iterable[bytes]) -> Header | None:
    for number, line in enumerate(text_lines(head), start=1):
        for separator in SEPARATORS:
            names = [cell.strip().strip('"').strip() for cell in line.split(separator)]
            if len(names) > 1 and "{" not in line and any(plain_key(name) in RUN_COLUMNS for name in names):
                return Header(number, separator, names)
    return None


def rows(lines: Iterable[bytes], header: Header) -> Iterator[tuple[int, Json | Rejected]]:
    """Each row below the header, with the line that it starts on."""
    text = itertools.islice(text_lines(lines), header.line, None)
    line, taken, again = header.line + 1, list[str](), deque[str]()

    def take() -> str:
        taken.append(again.popleft() if again else next(text, ""))
        return taken[-1]

    while True:
        taken.clear()
        reader = csv.reader(iter(take, ""), delimiter=header.separator, skipinitialspace=True, strict=True)
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            # A quote that is never closed swallows the rows below it, so they are read again.
            again.extendleft(reversed([swallowed for swallowed in taken[1:] if swallowed]))
            yield line, Rejected(cause=f"invalid CSV: {error}; check the row's quotes")
            line += 1
            continue
        if any(cells) and cells != header.names:
            yield line, _row(cells, header)
        line += len(taken)


def _row(cells: list[str], header: Header) -> Json | Rejected:
    if any(map(_UNDECODED.search, cells)):
        return Rejected(cause=NOT_UTF8)
    if any(cells[len(header.names) :]):
        return Rejected(cause=f"the row has more cells than the header; quote any cell that holds {header.separator!r}")
    return dict(zip(header.names, cells, strict=False))
