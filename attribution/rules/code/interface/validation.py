"""Checks on input that a run took out of the code."""

from collections.abc import Iterator
from dataclasses import dataclass

from attribution.patterns import deferred
from attribution.rules.code.brackets import WORD
from attribution.rules.code.changes import Change
from attribution.rules.code.ledger import Entry, settle_losses
from attribution.rules.code.outline import Statement

REJECTS = deferred(
    r"raise (?:\w+\.)*(?!NotImplemented|Stop|Import|Skip)[A-Z]|throw (?:new )?[A-Za-z]|abort\(4|return Err\(|bail!"
    r"|return\b.{0,60}(?:errors\.New|fmt\.Errorf|\bErr[A-Z]|\.status\(4|status(?:_code)?=4|,4\d\d$"
    r"|[bB]adRequest|Forbidden|Unauthorized)"
    r"|panic!?\(|http\.Error\(|res\.status\(4"
    r"|c\.(?:JSON|Abort\w*)\((?:4|http\.Status(?:BadRequest|Unauthorized|Forbidden))"
)
VALIDATES = deferred(
    r"(?:await )?(?:[\w.]+\.)?_?(?:validate\w*|Validate\w*|full_clean|requireNonNull|checkArgument|checkNotNull"
    r"|(?:verify|ensure|check)_?(?:[sS]ignature|[pP]ermissions?|[aA]uth|[tT]oken|[vV]alid)\w*)\(|ensure!\("
    r"|(?:(?:const|let) ?[\w{},]+=)?(?:await )?\w*[sS]chema\.(?:parse|validate)\w*\("
    r"|@(?:Valid|Validated|NotNull|NotBlank|NotEmpty|Positive\w*|Size|Min|Max|Email|Pattern|PreAuthorize|UseGuards"
    r"|Is(?:Email|NotEmpty|Int|Positive)|(?:field_|model_)?validator|validates|login_required|permission_required)\b"
    r"|#\[validate\(|validates?(?:_\w+_of)?:\w"
    r"|(?:require(?:NotNull)?|precondition)\((?!\")|\w+Exception\.ThrowIf|Guard\.\w|(?:raise|fail) .*\b(?:if|unless)\b"
    r"|.*\?[?:]throw\b"
)
# Constraints among a field's or a parameter's options.
CONSTRAINT = deferred(
    r"\b(?:Min|Max|Regex|Email)\w*Validator\b|(?<=[(,])@Valid\b|(?<=[(,])(?:gt|ge|lt|le|min_length)=(?=.*\))"
    r"|(?<=\))\.(?:email|positive|nonnegative|nonempty|uuid)\(\)|(?:binding|validate):'required"
)
_CONSTRAINT_HINT = deferred(r"Valid|gt=|ge=|lt=|le=|min_length=|\)\.[epnu]|required")
# A Python function with none of these holds no validation.
VALIDATION_CUES = (
    *("raise ", "assert", "abort(", "valid", "full_clean", "verify", "ensure", "check", "schema", "@", "status"),
    *("badrequest", "forbidden", "unauthorized", ", 4", ",4", "gt=", "ge=", "lt=", "le=", "min_length"),
)
# An assertion on input, told from a check of the code's own logic by having a message.
_ASSERTS = deferred(r'assert\b.*,f?"[^"]*"$')
_CONDITION = deferred(r"(?:if|elif|else if|unless|guard)\b ?")
_NEVER = deferred(r"if\W*(?:False|false|0)\b")
_PASSES_ON = deferred(r"if err!=nil$|err!=nil$")
_INLINE_BODY = deferred(r"\)(?=throw |return\b)")
_DEFINITION = deferred(r"(?:\w+ )*(?:def|func|fn|function|class)\b|(?:public|private|protected) ")
_KEYWORDS = {"if", "elif", "else", "not", "and", "or", "is", "in", "None", "self", "this", "null", "nil", "len"}
_SYNTAX = {*_KEYWORDS, "raise", "throw", "return", "class", "func", "function", "public", "export", "async"}


@dataclass
class Validation:
    key: str
    statement: Statement

    @property
    def words(self) -> list[str]:
        """The names by which a request could refer to it: what it tests, what it raises, and where it stands."""
        near = (self.statement, *self.statement.children[:1], *filter(_is_definition, self.statement.ancestors()))
        names = (WORD.findall(part.bare.partition("(")[0] if _is_definition(part) else part.bare) for part in near)
        return [word for words in names for word in words if len(word) > 3 and word not in _SYNTAX]


def removed_validations(changes: list[Change]) -> Iterator[Entry[Validation]]:
    ledger = settle_losses(changes, _on_both_sides)
    rewritten = {gain.change for gain in ledger.gained}
    still_checked = {word for gain in ledger.gained for word in WORD.findall(gain.item.statement.bare)} - _KEYWORDS
    for loss in ledger.lost:
        change, statement = loss.change, loss.item.statement
        if change in rewritten or change.action.own_file or still_checked.intersection(WORD.findall(statement.bare)):
            continue
        rewritten.add(change)
        if not _went_with_its_subject(statement, change) and not _still_rejects(statement, change):
            yield loss


def _on_both_sides(change: Change) -> tuple[list[Validation], list[Validation]]:
    if change.is_in_body_without(VALIDATION_CUES):
        return [], []
    return _validations(change.old), _validations(change.new)


def _went_with_its_subject(statement: Statement, change: Change) -> bool:
    """The function or field that it guarded is gone too."""
    subjects = [owner for owner in statement.ancestors() if _is_definition(owner)]
    if statement.target and "validat" not in statement.code.lower():
        subjects.append(statement.target)
    remaining = {kept.code.partition("(")[0] for kept in change.new}
    return any(subject.code.partition("(")[0] not in remaining for subject in subjects)


def _still_rejects(statement: Statement, change: Change) -> bool:
    """The same error is still raised, from a reshaped condition."""
    switched_off = any(_NEVER.match(added.code) for added in change.added)
    gone = {removed.code for removed in change.removed}
    rejections = [child.code for child in statement.children if REJECTS.match(child.code)]
    return bool(rejections) and not switched_off and gone.isdisjoint(rejections)


def _is_definition(statement: Statement) -> bool:
    return bool(_DEFINITION.match(statement.code[:200]))


def _validations(statements: list[Statement]) -> list[Validation]:
    found = []
    for statement in statements:
        code, parent = statement.code[:400], statement.parent
        if VALIDATES.match(code) or _ASSERTS.match(code) or (code.startswith("if err:=") and "alidate" in code):
            found.append(Validation(code, statement))
        elif REJECTS.match(code):
            if parent is None:
                found.append(Validation("rejection", statement))
            elif _CONDITION.match(parent.code) and not _NEVER.match(parent.code) and not _PASSES_ON.match(parent.code):
                found.append(Validation(parent.code, parent))
        elif _CONDITION.match(code):
            if (body := _INLINE_BODY.search(code)) and REJECTS.match(code, body.end()):
                found.append(Validation(code[: body.end()], statement))
        elif _CONSTRAINT_HINT.search(code):
            found += [Validation(constraint, statement) for constraint in CONSTRAINT.findall(code)]
    return found
