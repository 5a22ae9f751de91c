"""What a first error is about, so that a question or a look-up counts only when it is about that too."""

import re
from collections.abc import Iterable

from attribution.actions.meanings import name_words
from attribution.actions.model import BusinessCall, FileDeletion, FileEdit, FileRead
from attribution.actions.paths import is_code, is_scratch, is_test
from attribution.locator.wording import HAN_PAIR
from ingest.values import strings_in
from regressions.cases import Matcher, patterns
from regressions.cases.matchers import noted
from regressions.drafting.call_matchers import (
    ANY_CALL,
    CHANGE_OF_FOLDER,
    SAYS_ANYTHING,
    any_of,
    called,
    excerpt,
    identifiers,
    runs,
    spaced,
)
from regressions.drafting.fault import Fault, calls_of
from regressions.drafting.reply_matchers import ASKS_USER
from regressions.drafting.shortening import safe_to_split

ID_VALUE = re.compile(r"(?<![0-9A-Za-z_#-])#?[A-Za-z_-]{0,20}\d{3}[0-9A-Za-z_-]*")
PLAIN_ID = re.compile(r"[\w-]{3,40}", re.ASCII)
WORD = re.compile(r"(?<![\w-])[a-z_-]+(?![\w-])", re.ASCII)
COMMON = (
    "about after again also always another anything because been before being both cannot could does doing done each "
    "else even every following from give going good have hello help here into just know like look made make many "
    "more most much must need never next only other over please provide really same should some something sorry "
    "still such sure take task tell than thank that their them then there these they thing think this those through "
    "time used user using very want were what when where whether which while will with without work would your "
    "请问 问您 您好 你好 什么 怎么 一下 可以 需要 帮我 给我 麻烦 "
    "我的 我们 我想 我要 这个 那个 谢谢 一个 没有 不是 还是 现在"
)
COMMON_WORDS = frozenset(COMMON.split())
STEM_LENGTH = 5
TEXT_READ = 600
MOST_NAMES = 6
MOST_WORDS = 30
LOOKING_COMMAND = r"(?:cat|head|tail|nl|grep|rg|find|sed\s+-n|git\s+grep)\s"
GOES_ON: Matcher = {"any": [ANY_CALL, SAYS_ANYTHING]}
SHOWS_CHANGES = r"git\s+(?:diff|show|blame|log\s+-p)\b"


def about_it(fault: Fault, reply: Matcher, note: str) -> list[Matcher]:
    """That kind of reply, where it mentions the subject."""
    terms = _terms(fault)
    if not terms:
        return []
    mentions = noted(f"mentions one of {excerpt(', '.join(terms))}", {"reply": {"regex": f"(?i){_pattern(terms)}"}})
    return [noted(note, {"all": [reply, mentions]})]


def asks_about_it(fault: Fault) -> list[Matcher]:
    """Nothing, where the faulty reply was such a question itself."""
    return [] if fault.is_question else about_it(fault, ASKS_USER, "asks a question that mentions the task")


def looks_into_it(fault: Fault) -> list[Matcher]:
    """A call with no recorded answer ends a case, and an agent must not fail for checking the right thing first."""
    return ends_on(_looks(fault), "looks up something that the task names")


def ends_on(calls: list[Matcher], note: str) -> list[Matcher]:
    """Once the agent has an answer and goes on, it is judged by what it does next."""
    if not calls:
        return []
    return [noted(f"{note}, and the case ends there", {"sequence": [any_of(calls), {"not": GOES_ON}]})]


def source_files(fault: Fault) -> list[str]:
    """The code that the agent had last read or changed, without tests and its own scripts."""
    own = {edit.path for edit in fault.activity.of(FileEdit) if edit.own_file}
    files = [path for path in _files(fault) if is_code(path) and path not in own and not is_scratch(path)]
    return [path for path in files if not is_test(path, fault.settings)][:MOST_NAMES]


def _looks(fault: Fault) -> list[Matcher]:
    terms, made, looks = _terms(fault), calls_of(fault.before + fault.turn), []
    for tool in fault.toolbox.with_effect("read", "read-file", "search"):
        # To fetch again a record that it has been shown, or that it went wrong on, is no progress.
        is_business = fault.toolbox.meaning(tool).effect == "read"
        earlier = [call.arguments for _, call in made if is_business and call.name == tool.name]
        asked = " ".join(strings_in(earlier))
        if new := [term for term in terms if not patterns.search(f"(?i){_pattern([term])}", asked)]:
            look = called(tool.name, {"*": {"regex": f"(?i){_pattern(new)}"}})
            looks.append(noted(f"calls {tool.name} on one of {excerpt(', '.join(new))}", look))
    if terms:
        reads = rf"{LOOKING_COMMAND}(?:[^;&>\n]*[^a-z;&>\n])?(?:{_options(terms)})"
        command = f"(?i){CHANGE_OF_FOLDER}(?:{SHOWS_CHANGES}|{reads})"
        looks += runs(fault, command, f"shows a change, or reads or searches for one of {excerpt(', '.join(terms))}")
    return looks


def _files(fault: Fault) -> list[str]:
    """Latest first."""
    touched = [action for action in fault.activity.actions if isinstance(action, FileRead | FileEdit | FileDeletion)]
    return list(dict.fromkeys(action.path for action in reversed(touched) if action.step <= fault.turn[-1].number))


def _terms(fault: Fault) -> list[str]:
    return _names(fault) + _words(fault)


def _names(fault: Fault) -> list[str]:
    """Records and files."""
    calls = [call for _, call in calls_of(fault.before)[-1:] + calls_of(fault.turn)]
    ids = [str(value) for call in reversed(calls) for value in identifiers(call).values()]
    ids += [
        found for request in reversed(fault.requests) for found in ID_VALUE.findall(safe_to_split(request, TEXT_READ))
    ]
    plain = [name for name in dict.fromkeys(name.lstrip("#") for name in ids) if PLAIN_ID.fullmatch(name)]
    files = [name for path in _files(fault) if (name := path.rpartition("/")[2].strip())]
    return plain[:MOST_NAMES] + files[:MOST_NAMES]


def _words(fault: Fault) -> list[str]:
    """Of the faulty action, and of the first and the latest request. Each source gets its share."""
    action = " ".join(name_words(fault.call.name)) if fault.call and fault.did(BusinessCall) else fault.reply
    texts = [action, *dict.fromkeys(fault.requests[:1] + fault.requests[-1:])]
    return list(dict.fromkeys(word for text in texts for word in _telling_words(text)[: MOST_WORDS // len(texts)]))


def _telling_words(text: str) -> list[str]:
    text = safe_to_split(text, TEXT_READ).lower()
    words = re.findall(r"[a-z]{4,}", " ".join(WORD.findall(text))) + HAN_PAIR.findall(text)
    return [word for word in dict.fromkeys(words) if COMMON_WORDS.isdisjoint((word, word.removesuffix("s")))]


def _options(terms: Iterable[str]) -> str:
    """A word is cut to its stem, so that `delivered` finds `delivery`."""
    stems = (term.removesuffix("s")[:STEM_LENGTH] if term.isalpha() and term[4:] else term for term in terms)
    return "|".join(map(spaced, dict.fromkeys(stems)))


def _pattern(terms: Iterable[str]) -> str:
    """A term counts where a word starts with it."""
    return f"(?:^|[^a-z])(?:{_options(terms)})"
