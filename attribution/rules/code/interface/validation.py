"""Checks on input that a run took out of the code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from attribution.rules.code.brackets import WORD
from attribution.rules.code.changes import Change
from attribution.rules.code.ledger import Entry, grouped, settle
from attribution.rules.code.outline import Statement

REJECTS = re.compile(
    r"raise (?:\w+\.)*(?!NotImplemented|Stop|Import|Skip)[A-Z]|throw (?:new )?[A-Za-z]|abort\(4|return Err\(|bail!|panic!?\("
    r"|return\b.{0,60}(?:errors\.New|fmt\.Errorf|\bErr[A-Z]|\.status\(4|BadRequest|badRequest|status(?:_code)?=4|,4\d\d$)"
    r"|http\.Error\(|res\.status\(4|c\.(?:JSON|Abort\w*)\((?:4|http\.Status(?:BadRequest|Unauthorized|Forbidden))"
)
VALIDATES = re.compile(
    r"(?:await )?(?:[\w.]+\.)?_?(?:validate\w*|Validate\w*|full_clean|requireNonNull|checkArgument|checkNotNull"
    r"|(?:verify|ensure|check)_?(?:[sS]ignature|[pP]ermissions?|[aA]uth|[tT]oken|[vV]alid)\w*)\(|ensure!\("
    r"|@(?:Valid|Validated|NotNull|NotBlank|NotEmpty|Positive\w*|Size|Min|Max|Email|Pattern|PreAuthorize|UseGuards"
    r"|Is(?:Email|NotEmpty|Int|Positive)|(?:field_|model_)?validator|validates|login_required|permission_required)\b"
    r"|#\[validate\("
)
# Constraints among a field's or a parameter's options.
CONSTRAINT = re.compile(
    r"\b(?:Min|Max|Regex|Email)\w*Validator\b|(?<=[(,])@Valid\b|(?<=[(,])(?:gt|ge|lt|le|min_length)=(?=.*\))"
    r"|(?<=\))\.(?:email|positive|nonnegative|nonempty|uuid)\(\)|(?:binding|validate):'required"
)
_CONDITION = re.compile(r"(?:if|elif|else if)\b ?")
_NEVER = re.compile(r"if\W*(?:False|false|0)\b")
_PASSES_ON = re.compile(r"if err!=nil$|err!=nil$")
_KEYWORDS = {"if", "elif", "else", "not", "and", "or", "is", "in", "None", "self", "this", "null", "nil", "len"}


@dataclass
class Validation:
    key: str
    statement: Statement


def removed_validations(changes: list[Change]) -> Iterator[Entry[Validation]]:
    ledger = settle(changes, lambda change: (_validations(change.old), _validations(change.new)))
    gains = grouped(ledger.gained, lambda entry: entry.change)
    replacing = {word for gain in ledger.gained for word in WORD.findall(gain.item.statement.bare)} - _KEYWORDS
    for losses in grouped(ledger.lost, lambda entry: entry.change).values():
        change = losses[0].change
        if (
            change in gains
            or change.action.own_file
            or not change.texts[1].strip()
            and change.action.before
            and _is_whole_unit(change)
        ):
            continue
        for loss in losses:
            statement = loss.item.statement
            went_with_function = any(
                _defines(up) and up in change.removed and not _is_redefined(up, change) for up in statement.ancestors()
            )
            went_with_target = (
                statement.target in change.removed
                and not _is_redefined(statement.target, change)
                and "validat" not in statement.code.lower()
                if statement.target
                else False
            )
            if not (went_with_function or went_with_target or replacing.intersection(WORD.findall(statement.bare))):
                yield loss
                break


def _is_whole_unit(change: Change) -> bool:
    return bool(change.old) and _defines(change.old[0])


def _defines(statement: Statement) -> bool:
    return bool(re.match(r"(?:\w+ )*(?:def|func|fn|function|class)\b|(?:public|private|protected) ", statement.code))


def _is_redefined(statement: Statement, change: Change) -> bool:
    start = statement.code.partition("(")[0]
    return any(added.code.startswith(start) for added in change.added)


def _validations(statements: list[Statement]) -> list[Validation]:
    found = []
    for statement in statements:
        code = statement.code[:400]
        if VALIDATES.match(code) or (code.startswith("if err:=") and "alidate" in code):
            found.append(Validation(code, statement))
        elif REJECTS.match(code):
            parent = statement.parent
            if parent is None:
                found.append(Validation("rejection", statement))
            elif _CONDITION.match(parent.code) and not _NEVER.match(parent.code) and not _PASSES_ON.match(parent.code):
                found.append(Validation(parent.code, parent))
        elif _CONDITION.match(code) and (rejection := re.search(r"\)(?=throw |return\b)", code)):
            if REJECTS.match(code, rejection.end()):
                found.append(Validation(code[: rejection.end()], statement))
        else:
            found += [Validation(constraint, statement) for constraint in CONSTRAINT.findall(code)]
    return found
