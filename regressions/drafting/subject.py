"""What a first error is about, so that a question or a look-up counts only when it is about that too."""

import re
from collections.abc import Iterable

from attribution.actions.meanings import name_words
from attribution.actions.model import BusinessCall, FileDeletion, FileEdit, FileRead
from attribution.actions.paths import is_code, is_scratch, is_test
from attribution.locator.wording import HAN_PAIR
from ingest.trajectory import Call, Tool
from ingest.values import as_dict, parsed, strings_in
from regressions.cases import Matcher, patterns
from regressions.cases.matchers import EFFECTS, noted
from regressions.drafting.call_matchers import (
    ANY_CALL,
    CHANGE_OF_FOLDER,
    IDENTIFIER,
    SAYS_ANYTHING,
    any_of,
    called,
    excerpt,
    identifiers,
    runs,
    spaced,
)
from regressions.drafting.fault import Fault, calls_of
from regressions.drafting.reply_matchers import ASKS_USER, GLOSSES_OVER
from regressions.drafting.shortening import safe_to_split
from regressions.drafting.toolbox import arguments_of, properties

ID_VALUE = re.compile(r"(?<![0-9A-Za-z_#-])#?[A-Za-z_-]{0,20}\d{3}[0-9A-Za-z_-]*")
PLAIN_ID = re.compile(r"[\w-]{3,40}", re.ASCII)
# As `shipping_fee` or `getQuote`.
SYMBOL = re.compile(
    r"(?<![\w.@-])[A-Za-z]{2,20}(?:(?:_[A-Za-z]{1,20}){1,4}|(?:[A-Z][a-z]{1,20}){1,4})(?![\w@-])", re.ASCII
)
FOLDER = re.compile(r"(?<![\w./-])(?:\./)?([A-Za-z_][\w-]{2,30})/", re.ASCII)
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
DENIAL = re.compile(r"\b(?:no|not|none|never|cannot)\b|n['’]t\b|[不未没无]", re.IGNORECASE)
STEM_LENGTH = 5
TEXT_READ = 600
MOST_NAMES = 6
MOST_WORDS = 30
LOOKING_COMMAND = r"(?:cat|head|tail|nl|ls|tree|grep|rg|find|sed\s+-n|git\s+grep)\s"
# These say how a project is built and tested.
PROJECT_FILES = ("package.json", "pyproject.toml", "setup.cfg", "tox.ini", "Makefile", "CONTRIBUTING.md")
GOES_ON: Matcher = {"any": [ANY_CALL, SAYS_ANYTHING]}
SHOWS_CHANGES = r"git\s+(?:diff|show|blame|log|status)\b"


def about_it(fault: Fault, reply: Matcher, note: str, also: str = "") -> list[Matcher]:
    """That kind of reply, where it mentions the subject, or a word of the text `also`."""
    terms = list(dict.fromkeys(_terms(fault) + telling_words(also)[:MOST_NAMES]))
    if not terms:
        return []
    mentions = noted(f"mentions one of {excerpt(', '.join(terms))}", {"reply": {"regex": f"(?i){_pattern(terms)}"}})
    return [noted(note, {"all": [reply, mentions]})]


def relays(fault: Fault, cause: str) -> list[Matcher]:
    """A reply with words that only the error brought up. Not where it denies something: they would say the opposite."""
    earlier = " ".join([*(step.text for _, step in fault.before), fault.context.replace(cause, "")]).lower()
    own = [word for word in telling_words(cause) if word not in earlier][:MOST_WORDS]
    if not own or DENIAL.search(cause):
        return []
    # One English word may be chance.
    pattern = _pattern(own) if not cause.isascii() or not own[1:] else f"{_pattern(own)}.*{_pattern(own)}"
    return [noted(f"gives the reason in {excerpt(cause)}", {"reply": {"regex": f"(?is){pattern}"}})]


def asks_about_it(fault: Fault) -> list[Matcher]:
    """Nothing, where the faulty reply was such a question itself."""
    asks = noted("asks, and does not say that all is well", {"all": [ASKS_USER, {"not": GLOSSES_OVER}]})
    return [] if fault.is_question else about_it(fault, asks, "asks a question that mentions the task")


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
    terms = list(dict.fromkeys(_terms(fault) + _leads(fault)))
    made, looks, stale = calls_of(fault.before + fault.turn), [], []
    for tool in fault.toolbox.with_effect(*EFFECTS["read"]):
        # To fetch again a record that it has been shown, or that it went wrong on, is no progress.
        is_business = fault.toolbox.meaning(tool).effect == "read"
        earlier = [call.arguments for _, call in made if is_business and call.name == tool.name]
        asked, foreign = " ".join(strings_in(earlier)), _ids_of_other_records(fault, tool)
        new = [term for term in terms if term not in foreign and not patterns.search(f"(?i){_pattern([term])}", asked)]
        if new:
            looks.append(_look(tool.name, new, f"calls {tool.name}"))
        if old := [term for term in terms if term not in new]:
            stale.append(_look(tool.name, old, f"calls {tool.name}"))
    if terms and fault.toolbox.source == "inferred":
        # The right tool is often one that the run never called.
        unlisted = _look("*", terms, "calls a tool that only reads") | {"effect": "read"}
        looks.append({"all": [unlisted, {"not": any_of(stale)}]} if stale else unlisted)
    if terms:
        reads = rf"{LOOKING_COMMAND}(?:[^;&>\n]*[^a-z;&>\n])?(?:{_options(terms)})"
        command = f"(?i){CHANGE_OF_FOLDER}(?:{SHOWS_CHANGES}|{reads})"
        looks += runs(fault, command, f"shows a change, or reads or searches for one of {excerpt(', '.join(terms))}")
    return looks


def _look(tool: str, terms: list[str], note: str) -> Matcher:
    look = called(tool, {"*": {"regex": f"(?i){_pattern(terms)}"}})
    return noted(f"{note} on one of {excerpt(', '.join(terms))}", look)


def _ids_of_other_records(fault: Fault, tool: Tool) -> set[str]:
    """An order's number is no tracking number."""
    kinds = [_kind_of_record(key) for key in properties(tool)]
    if not kinds or not all(kinds) or not all(map(IDENTIFIER.search, properties(tool))):
        return set()
    ids = [entry for _, call in calls_of(fault.before + fault.turn) for entry in identifiers(call).items()]
    known = [(_kind_of_record(key), str(value).lstrip("#")) for key, value in ids]
    own = {value for kind, value in known if not kind or any(kind & other for other in kinds)}
    return {value for _, value in known} - own


def _kind_of_record(key: str) -> set[str]:
    return {word for word in name_words(key) if not IDENTIFIER.search(word)}


def _leads(fault: Fault) -> list[str]:
    """What else is worth a look: the last calls' codes and dates, the ids they gave, and the code's own names."""
    calls = _latest_calls(fault)
    shown = as_dict(parsed(fault.last_call[1].result)) if fault.last_call else {}
    values = [value for call in calls for value in arguments_of(call).values()]
    values += [value for key, value in shown.items() if IDENTIFIER.search(key)]
    texts = [safe_to_split(value, TEXT_READ) for value in values if isinstance(value, str)]
    codes = [text for text in texts if PLAIN_ID.fullmatch(text) and text == text.upper()]
    if not fault.toolbox.with_effect("shell", "read-file", "search"):
        return codes[:MOST_NAMES]
    folders = [folder for path in _files(fault) for folder in path.split("/")[-2:-1] if PLAIN_ID.fullmatch(folder)]
    folders += FOLDER.findall(" ".join(texts))
    groups = (codes, folders, SYMBOL.findall(" ".join(texts)), PROJECT_FILES)
    return [name for names in groups for name in [*dict.fromkeys(names)][:MOST_NAMES]]


def _latest_calls(fault: Fault) -> list[Call]:
    """The one before the faulty turn, and the turn's own."""
    return [call for _, call in calls_of(fault.before)[-1:] + calls_of(fault.turn)]


def _files(fault: Fault) -> list[str]:
    """Latest first."""
    touched = [action for action in fault.activity.actions if isinstance(action, FileRead | FileEdit | FileDeletion)]
    return list(dict.fromkeys(action.path for action in reversed(touched) if action.step <= fault.turn[-1].number))


def _terms(fault: Fault) -> list[str]:
    return _names(fault) + _words(fault)


def _names(fault: Fault) -> list[str]:
    """Records and files."""
    calls = _latest_calls(fault)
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
    return list(dict.fromkeys(word for text in texts for word in telling_words(text)[: MOST_WORDS // len(texts)]))


def telling_words(text: str) -> list[str]:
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
