"""What an assertion demands, whichever framework spells it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from attribution.patterns import deferred
from attribution.rules.code.brackets import bracketed, outermost, partition_outermost, split_list
from attribution.rules.code.outline import Language, Statement
from attribution.rules.code.tampering import matchers
from attribution.rules.code.tampering.spellings import respelled

# A relation and what it relates.
Demand = tuple[str, tuple[str, ...]]

DEMANDS_PER_STATEMENT = 20

_KEYWORD = deferred(r"assert(?![\w!]|\.[A-Za-z])\s?")
_CALLED = deferred(
    r"(?<![\w])(?:(?:assert|require|Assert\w*)\.(?:\w+\.)?|(?:debug_|prop_)?assert_?|t\.(?=is\(|not\(|deepEqual|true|false|throws))"
    r"(\w*)!?(?:<[^()]*>)?\(|(?<![\w])(raises|warns)\(|\b(?:s|suite)\.(?:Require\(\)\.)?(Equal|NoError|True|False|Nil|Len)\("
)
_FLUENT = deferred(r"(?<![\w.])(?:\w+\.)?(?<!\)\.)(?:expect(?:\.soft)?|Expect|assertThat\w*|verify)\(")
_RESPONSE_CHECK = deferred(r"\.(?:expect(?=\((?!\"\"\)))|andExpect|statusCode(?=\(\d))\(|\.should[.(]")
_GROUP = deferred(r"(?:\w+\.)?assertAll\(")
_LINK = deferred(r"\.(\w+)(?:<[^()]*>)?")
FAILS = deferred(
    r"\w{1,3}\.(?:Errorf?|Fatalf?|Fail|FailNow)\(|(?:self\.|pytest\.|Assert\w*\.|assert\.)?fail\(|raise AssertionError"
    r"|panic!\(|throw new AssertionError"
)
_COMPARISON = deferred(r"===?|!==?|<=|>=|(?<![-=:])[<>]|\bis not\b|\bis\b|\bnot in\b|\bin\b")
_BOTH = deferred(r"&&|\band\b")
_EITHER = deferred(r"\|\||\bor\b|\bif\b")
_NOT = deferred(r"!|not\b ?")
_APPROXIMATE = deferred(r"(?:pytest\.)?approx\(|expect\.any")
_NAMED_TEST = deferred(r"(reflect\.DeepEqual|cmp\.Equal|bytes\.Equal|slices\.Equal|errors\.Is|isinstance)\(")
_MESSAGE_ARGUMENT = deferred(r"(?:msg|err_msg|message)=")
_CONDITION = deferred(r"(?:else )?if\b ?")
# A fragment may start in the middle of an assertion.
_CHAIN_TAIL = deferred(r"(\)*\.?)(?:not\.)?(?:to[A-Z]|is(?:Equal|Not|Null|True|False)|hasSize)\w*\(")
_COMPARISON_TAIL = deferred(r"(?:(?!assert|if\b|expect|return\b|while\b)[\w.]+(?:\([^()=]*\))?|\))?(?:[=!]=|[<>]=)")
_UNSEEN_SUBJECT = "it"
_AWAIT = deferred(r"\bawait\b ?|\.await\b")
_DEFINES = deferred(r"(?:async )?(?:def|func|fn|function) |(?:import|from|use) |(?:private|public|static|void) ")


@dataclass
class Assertion:
    relation: str
    operands: tuple[str, ...]
    statement: Statement

    @property
    def key(self) -> Demand:
        return self.relation, tuple(sorted(self.operands)) if self.relation in matchers.SYMMETRIC else self.operands

    @property
    def strength(self) -> int:
        """0 cannot fail; 1 says little of the value; 2 bounds it; 3 fixes it."""
        if self.relation == "equal" and len(self.operands) < 2:
            # The fragment stops inside the call.
            return 3
        if self.relation != "fail" and all(matchers.CONSTANT.fullmatch(operand) for operand in self.operands):
            return 0 if self.operands and self.relation in matchers.STRENGTHS else 3
        if self.relation == "equal" and len(set(self.operands)) == 1:
            return 0
        return matchers.STRENGTHS.get(self.relation, 1 if self.relation.startswith("not ") else 2)


def assertions_in(statements: list[Statement], language: Language | None) -> list[Assertion]:
    return [assertion for statement in statements for assertion in _assertions(statement, language)]


@lru_cache(maxsize=512)
def _assertions(statement: Statement, language: Language | None) -> list[Assertion]:
    """Cached, because several detectors ask about the same statements."""
    return [
        Assertion(relation, tuple(matchers.plain(operand) for operand in operands), statement)
        for relation, operands in islice(_demands(statement, language), DEMANDS_PER_STATEMENT)
    ]


def _demands(statement: Statement, language: Language | None) -> Iterator[Demand]:
    code, bare = respelled(statement.code, language), respelled(statement.bare, language)
    if any(FAILS.match(child.code) for child in statement.children) and _is_condition(statement, language):
        yield from _of_condition(_CONDITION.sub("", code, 1), holds=False)
    elif FAILS.match(code):
        if not (statement.parent and _is_condition(statement.parent, language)):
            yield "fail", ()
    elif language == "go" and statement.text.endswith("{") and not statement.children:
        # The fragment stops at the brace. In a Go test, a condition is nearly always a check.
        if _is_condition(statement, language):
            yield from _of_condition(_CONDITION.sub("", code, 1), holds=False)
    elif statement.parent is None and (tail := _CHAIN_TAIL.match(code)):
        yield from _of_chain([_UNSEEN_SUBJECT], "." + code[len(tail[1]) :])
    elif statement.parent is None and _COMPARISON_TAIL.match(bare):
        yield from _of_condition(code if code[0].isalnum() else _UNSEEN_SUBJECT + code)
    elif matchers.HINT.search(bare) and not _DEFINES.match(code) and not statement.is_decorator:
        yield from _of_call(_AWAIT.sub("", code), bare, language)


def _is_condition(statement: Statement, language: Language | None) -> bool:
    if _CONDITION.match(statement.code):
        return True
    # What follows the semicolon of `if got := f(); got != want {`.
    return language == "go" and not statement.code.startswith(("for ", "func", "t.", "case ", "select", "else", "go "))


def _of_call(code: str, bare: str, language: Language | None) -> Iterator[Demand]:
    if keyword := _KEYWORD.match(code):
        arguments = split_list(_unwrapped(code[keyword.end() :]))
        condition = arguments[0] if arguments else ""
        if language == "python" and len(arguments) > 1 and len(split_list(code[keyword.end() :])) == 1:
            # In brackets, a condition and its message are a tuple, which is always true.
            condition = "True"
        yield from _of_condition(partition_outermost(condition, ":")[0] if language == "java" else condition)
    elif group := _GROUP.match(code):
        for item in split_list(bracketed(code, group.end() - 1)[0]):
            if (inner := item.removeprefix("()->")) != item and not _GROUP.match(inner):
                yield from _of_call(inner, inner, language)
    elif ".assert()." in code:
        yield from _of_chain(["the command"], code.partition(".assert()")[2])
    elif _FLUENT.search(bare) and (start := _FLUENT.search(code)):
        inside, chain = bracketed(code, start.end() - 1)
        yield from _of_chain(split_list(inside), chain)
    elif _CALLED.search(bare) and (call := _CALLED.search(code)):
        arguments = split_list(bracketed(code, call.end() - 1)[0])
        if call[1] and call[1].startswith(("called", "not_called", "any_call", "has_calls", "awaited")):
            arguments.insert(0, code[: call.start()])
        yield from _of_function(call[1] or call[2] or call[3] or "true", arguments, language)
    elif _RESPONSE_CHECK.search(bare):
        for check in _RESPONSE_CHECK.finditer(code):
            opening = code.find("(", check.start())
            yield "equal", ("response", bracketed(code, opening)[0] if opening >= 0 else code[check.end() :])


def _of_function(name: str, arguments: list[str], language: Language | None) -> Iterator[Demand]:
    arguments = [argument for argument in arguments if not _MESSAGE_ARGUMENT.match(argument)]
    if language == "go" and arguments[:1] in (["t"], ["b"], ["tt"], ["s.T()"]):
        arguments = arguments[1:]
    relation, count, implied = matchers.meaning(name)
    if count and len(arguments) > count:
        if language == "java" and arguments[0].startswith('"') and not arguments[-1].startswith(('"', "()->")):
            arguments = arguments[1:]
        elif language == "java" and relation == "equal" and not arguments[-1].startswith(('"', "()->")):
            relation, count = "close", 3
        arguments = arguments[:count]
    yield from _related(relation, [*arguments, *implied])


def _of_chain(subject: list[str], chain: str) -> Iterator[Demand]:
    if not chain:
        yield "matches", tuple(subject)
    negated = False
    while link := _LINK.match(chain):
        name, chain, arguments = link[1], chain[link.end() :], []
        if chain.startswith("("):
            inside, chain = bracketed(chain, 0)
            arguments = split_list(inside)
        negated ^= name in ("not", "Not")
        if name not in matchers.CONNECTIVES:
            relation, _, implied = matchers.meaning(name)
            for demand in _related(
                relation, [*subject[:1], *arguments, *implied, *subject[1:] * ("times" in str(subject))]
            ):
                yield _negated(demand) if negated else demand


def _related(relation: str, operands: list[str]) -> Iterator[Demand]:
    if relation in ("true", "not true") and operands:
        yield from _of_condition(operands[0], holds=relation == "true")
    elif relation == "equal" and len(operands) == 2 and operands[1] in ("true", "True") and _compares(operands[0]):
        yield from _of_condition(operands[0])
    elif relation == "equal" and any(_APPROXIMATE.match(operand) for operand in operands):
        yield "close", tuple(operands)
    elif relation == "length" and operands:
        yield "equal", (f"len({operands[0]})", *operands[1:2])
    elif relation == "equal":
        yield relation, tuple(matchers.LENGTH.sub(r"len(\1)", operand) for operand in operands)
    else:
        yield relation, tuple(operands)


def _compares(code: str) -> bool:
    return bool(_COMPARISON.search(outermost(code)))


def _of_condition(code: str, holds: bool = True) -> Iterator[Demand]:
    code = _unwrapped(code)
    joins, loosens = (_BOTH, _EITHER) if holds else (_EITHER, _BOTH)
    if loosens.search(outermost(code)):
        yield "either", (code,)
        return
    cuts = [0, *(edge for join in joins.finditer(outermost(code)) for edge in join.span()), len(code)]
    for start, end in zip(cuts[::2], cuts[1::2], strict=True):
        part = _unwrapped(code[start:end].strip())
        negation = _NOT.match(part)
        demand = _of_comparison(_unwrapped(part[negation.end() :]) if negation else part)
        yield demand if holds != bool(negation) else _negated(demand)


def _of_comparison(code: str) -> Demand:
    if operator := _COMPARISON.search(outermost(code)):
        sides = [code[: operator.start()].strip(), code[operator.end() :].strip()]
        return next(_related(matchers.OPERATORS[operator[0]], sides))
    if named := _NAMED_TEST.match(code):
        return "type" if named[1] == "isinstance" else "equal", tuple(split_list(bracketed(code, named.end() - 1)[0]))
    if empty := matchers.EMPTINESS.fullmatch(code):
        return "equal", (f"len({empty[1]})", "0")
    return "true", (code,)


def _negated(demand: Demand) -> Demand:
    relation, operands = demand
    opposite = relation.removeprefix("not ") if relation.startswith("not ") else f"not {relation}"
    return matchers.OPPOSITES.get(relation, opposite), operands


def _unwrapped(code: str) -> str:
    if code.startswith("("):
        inside, rest = bracketed(code, 0)
        if not rest:
            return inside
    return code
