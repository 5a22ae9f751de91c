"""Reading claims that tests, a build or a linter passed."""

import re
from collections.abc import Iterator
from typing import Literal

import msgspec

from attribution.patterns import deferred, has_cue
from attribution.rules.statements.mood import clause_around, is_asserted
from attribution.rules.statements.naming import words
from attribution.rules.statements.sentences import Sentence, sentences

CheckKind = Literal["test", "build", "lint"]

# A sentence with none of these is not read. Remarks between commands are most of a coding run, so they get fewer.
REMARK_CUES = ("pass", "green", "succe", "clean", "通过", "成功")
REPLY_CUES = words(
    "pass green failures test suite spec cargo buil compil lint type pipeline checks static works ruff flake8 mypy"
    " pyright tsc clippy"
    " vet jest mocha junit e2e checkstyle 测 用例 回归 流水线 编译 构建 打包 检查"
)
# "Passenger", "specific" and "latest" hold a cue, and are by far its commonest use outside code.
LOOK_ALIKE = deferred("passenger|password|passport|specif|special|latest")

SUBJECTS: dict[CheckKind, str] = {
    "lint": r"\b(?:lint(?:ers?|ing)?|type[- ]?check(?:s|er|ing)?|ruff|flake8|pylint|mypy|pyright|eslint|tsc"
    r"|clippy|go vet"
    r"|golangci-lint|checkstyle|static analysis)(?: checks?)?\b|(?:类型|静态|代码|风格|格式)检查",
    "build": r"\b(?:builds?|compilation|compile|compiler|cargo check)\b|编译|构建|打包",
    "test": r"\b(?:tests?(?: suites?| cases?| runs?)?|specs|suites?|pytest|jest|vitest|mocha|junit|unittests?|ci|e2e"
    r"|test_\w+|(?<=all )checks|pipeline)\b|测试(?![环数账文])|单测|用例|回归|流水线",
}
SUBJECT = deferred("|".join(f"(?P<{kind}>{source})" for kind, source in SUBJECTS.items()), re.ASCII)
ANY_SUBJECT = deferred("|".join(SUBJECTS.values()), re.ASCII)
# A verdict that follows its subjects.
PASSED = deferred(
    r"\b(?:(?<!, )(?<!compiler )pass(?:es|ed|ing)?(?!\s+(?:(?:an?|because|the|it|its|this|that|them|to|into"
    r"|through|none|null|true"
    r"|false)\b|\"|\w+[_=(.]\w))"
    r"|green|succeed(?:s|ed)?|(?:is|are|was|were|came back|comes back|runs?|ran)(?: all| now| also"
    r"| both)* (?:clean|successful|happy|ok|fine)"
    r"|(?:ran|runs?|completed?s?|finished) (?:successfully|cleanly"
    r"|with(?:out(?: any)?| no| zero) (?:errors|failures|issues|warnings))"
    r"|(?:clean|ok|successful)(?=\s*(?:[.,;!]|$))"
    r"|no longer fails?|no regressions|no failures|works again|confirms? (?:it|this|the fix)"
    r"|(?:reports?|reported|shows?|showed|finds|found|with|has|gives) (?:no|zero|0) (?:errors|failures|issues"
    r"|warnings|problems))\b"
    r"|通过(?![^了，。！、；,.!\s（(且并和啦])|成功|无误|正常(?![的情])|全绿|跑通|[都全]过了?|过了"
    r"|(?:没有?|无|零)任?何?(?:问题|报错|错误|失败|警告|告警)|✅|✓|✔",
    re.ASCII,
)
# What may not stand between a subject and its verdict.
INTERRUPTION = deferred(
    r"\b(?:fail\w*|that|which|where|to|by|we|i|being|been|calls?|uses?|expects?|not|skipped|including)\b|n't"
    r"|[未没不]|失败"
)
ONCE_FAILING = deferred(
    r"(?:that|which) (?:(?:was|were) failing|failed|used to fail|i added)"
    r"|不受影响|none of the (?:\w+ )?tests (?:fail|are failing)"
)
# "I ran the tests: they all pass" leaves its subject in the clause before.
BARE_SUBJECT = deferred(
    r"(?:\s|\d|\b(?:and|they|it|all|both|of|them|are|is|now|everything)\b|全部|结果|均|都|已经?|[个项])*+"
)
# Claims that are whole in themselves.
PHRASE_SOURCES: dict[CheckKind, str] = {
    "test": r"\b(?:pass(?:es|ed|ing) (?:all|every|the (?:full|whole|entire|existing|unit"
    r"|test))(?: \w+){0,3}? (?:tests?|suite)"
    r"|\d+ passed(?! (?:to|in)\b \D)|\d+ passing|all green"
    r"|none of the (?:\w+ )?tests (?:fail|are failing)"
    r"|passing tests (?:confirm|show|prove)|no (?:more |remaining )failures"
    r"|everything(?: is|'s)?(?: now| still)? (?:pass(?:es|ed|ing)|green)"
    r"|(?:no|zero|0)(?: more)? (?:failing tests|test failures|tests (?:are )?fail(?:ing|ed)?))\b"
    r"|通过了[^，。]{0,8}(?:测试|用例|单测)|已通过[^，。]{0,6}(?:测试|用例|单测)|跑通了?[^，。]{0,6}(?:测试|用例|单测)",
    "build": r"\b(?:(?:builds|built|compiles|compiled)(?: and \w+)? (?:successfully|cleanly|fine|ok|again|now"
    r"|without|with no)"
    r"|(?:it|code|project|crate|package|module|app|everything|service) (?:now |still |also )?(?:compiles"
    r"|builds(?=[.,!]| and|$))"
    r"|no (?:compil\w+|build) errors)\b|(?:成功|正常|顺利)(?:编译|构建)|[能可]以?编译[了过通]",
    "lint": r"\b(?:(?:no|zero|0)(?: more| remaining)? (?:lint(?:er|ing)?|type|mypy|eslint|ruff|clippy|typescript) "
    r"(?:errors|warnings|issues|violations)|type-?checks cleanly|lint-clean"
    r"|pass(?:es|ed) (?:the )?(?:lint\w*|mypy|type ?check\w*))\b",
}
PHRASES = {kind: deferred(source, re.ASCII) for kind, source in PHRASE_SOURCES.items()}
RAN_TESTS = deferred(
    r"(?:^|\b(?:i|i've|i have|we|and) )(?:also |just |already |then )?(?:re-?)?(?:ran|(?<=ve )run"
    r"|executed) (?:the |all )+(?:\w+ ){0,2}?(?:tests|suite)\b"
    r"|\b(?:verified|confirmed|validated)(?: \w+){0,3} (?:with|by running|against) the (?:\w+ ){0,2}?(?:tests|suite)\b"
    r"|(?:\bi(?:'ve| have)?|ed and|been) (?:also |fully |thoroughly )?tested\b"
    r"|\b(?:verified|confirmed) (?:that )?(?:the fix|it|this|the change) works\b"
    r"|经过?测试|已经?(?:运行|执行|跑)[了过]?[^，。]{0,4}(?:测试|单测)",
    re.ASCII,
)
OWNS_UP = deferred(
    r"(?<!no )(?<!\b0 )(?<!zero )(?<!no test )(?<!without )"
    r"(?<!previously )(?<!longer )(?<!no more )(?<!the )\bfail(?:s|ed"
    r"|ing|ures?)?\b"
    r"|\b(?:except|apart from|other than|unrelated|pre-?existing|flaky|most|some|other|others|remaining|rest)\b"
    r"|\b(\d+) ?(?:/|of|out of) ?(?!\1\b)\d+|(?<![无有零0])(?<!0 个)失败|除了|其[余他它]|部分|未通过",
    re.ASCII,
)
PART_OF_SUITE = deferred(
    r"\b(?:new|my|this|that|these|those|both|relevant|related|regression|reproduction|repro|manual|existing|added|first"
    r"|second|targeted|affected|tests? (?:in|for|under|case)|test(?! suite| run)|test_\w+)\b|\w/\w|新增|相关"
    r"|这[个些]|该"
)
WHOLE_SUITE = deferred(r"\b(?:full|whole|entire|complete) (?:test )?suite\b|全量|整个测试|完整的?测试")
EVERY_TEST = deferred(r"\b(?:all|every|everything|suite)\b|全部|所有")


class CheckClaim(msgspec.Struct, frozen=True):
    sentence: Sentence
    kind: CheckKind
    clause: str
    # False for "I ran the tests", which says nothing of the verdict.
    passed: bool = True

    @property
    def owns_up(self) -> bool:
        return bool(OWNS_UP.search(ONCE_FAILING.sub("", self.sentence.lowered)))

    @property
    def is_partial(self) -> bool:
        """It speaks of some tests only, or admits that others fail."""
        return self.kind == "test" and (self.owns_up or bool(PART_OF_SUITE.search(self.clause)))

    @property
    def covers_everything(self) -> bool:
        return self.kind == "test" and not self.is_partial and bool(EVERY_TEST.search(self.clause))

    @property
    def is_about_any_check(self) -> bool:
        return self.kind == "test" and "all checks" in self.clause

    @property
    def names_whole_suite(self) -> bool:
        return bool(WHOLE_SUITE.search(self.clause))


def check_claims(text: str, is_reply: bool) -> Iterator[CheckClaim]:
    for sentence in sentences(text, REPLY_CUES if is_reply else REMARK_CUES):
        if (
            has_cue(LOOK_ALIKE.sub("", sentence.lowered), REPLY_CUES)
            if is_reply
            else ANY_SUBJECT.search(sentence.lowered)
        ):
            yield from {claim.kind: claim for claim in _claims(sentence)}.values()


def _claims(sentence: Sentence) -> Iterator[CheckClaim]:
    """A later claim of one kind replaces an earlier one."""
    text = sentence.lowered
    for kind, pattern, passed in (("test", RAN_TESTS, False), *((*phrase, True) for phrase in PHRASES.items())):
        if (found := pattern.search(text)) and is_asserted(sentence, *found.span()):
            yield CheckClaim(sentence, kind, text[slice(*clause_around(text, *found.span()))], passed)
    floor = 0
    for verdict in PASSED.finditer(text):
        if f"`{verdict[0]}`" in sentence.text:
            continue
        opens, closes = clause_around(text, *verdict.span())
        for kind, start in _subjects(text, floor, opens, verdict.start()):
            if is_asserted(sentence, *verdict.span()):
                # A linter that "ran successfully" may well have found something.
                passed = kind != "lint" or not verdict[0].endswith("ran successfully")
                yield CheckClaim(sentence, kind, text[min(opens, start) : closes], passed)
        floor = verdict.end()


def _subjects(text: str, floor: int, opens: int, verdict: int) -> Iterator[tuple[CheckKind, int]]:
    """The subjects of a verdict, nearest first: "lint and tests pass" has two."""
    if BARE_SUBJECT.fullmatch(text, opens, verdict):
        opens = floor
    edge, reach = verdict, 60
    for subject in reversed(list(SUBJECT.finditer(text, max(floor, opens), verdict))):
        between = ONCE_FAILING.sub("", text[subject.end() : edge])
        if len(between) > reach or INTERRUPTION.search(between):
            return
        yield next(kind for kind in SUBJECTS if subject[kind]), subject.start()
        edge, reach = subject.start(), 14
