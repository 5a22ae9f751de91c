"""A case with stand-ins for its personal details."""

from typing import NamedTuple

import msgspec

from ingest.redaction import Replacement, StandIns
from regressions.cases import Case


class Anonymised(NamedTuple):
    case: Case
    replaced: list[Replacement]


def anonymised(case: Case) -> Anonymised:
    once = _replaced(case)
    # Only a case that holds nothing but stand-ins comes back as it was. Imported ones do, and are not renumbered.
    return Anonymised(case, []) if once.replaced and _replaced(once.case).case == case else once


def _replaced(case: Case) -> Anonymised:
    # Stand-ins are numbered within a case, so that adding one case changes no other file.
    stand_ins = StandIns()
    return Anonymised(msgspec.structs.replace(stand_ins.replace(case), id=case.id), stand_ins.replaced)
