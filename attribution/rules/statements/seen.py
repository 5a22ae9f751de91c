"""Everything that the agent has been shown up to some step, sorted by kind."""

import re
from collections import defaultdict, deque
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice
from typing import Any, TypeVar

import msgspec

from attribution.actions import Activity
from attribution.actions.model import BusinessCall
from attribution.patterns import deferred
from attribution.rules.statements.dates import Day, dates
from attribution.rules.statements.facts import BARE_NUMBER, SECONDS, Date, Fact, Figure, Time, quantities
from attribution.rules.statements.fields import Role, column_totals, field_role, id_keys, in_major_units, time_unit
from attribution.rules.statements.naming import RELEASE, bare_words
from attribution.rules.statements.numerals import with_implied_numbers
from attribution.rules.statements.record import arguments_text
from attribution.rules.statements.states import StateRecord

T = TypeVar("T")

# How many of the latest values of each role can take part in arithmetic.
WORKING_SET = 48
# Longer text is only skimmed for its numbers and dates.
LONGEST_READ = 30_000
DEEPEST = 20
# Ends the key under which the length of a list is kept.
LENGTH = " count"
# Such a list holds whatever the tool deals in.
BARE_LISTS = ("", "results", "data", "rows", "records")
EPOCH_SECONDS = range(10**9, 4 * 10**9)

COMPACT_DATE = deferred(r"((?:19|20)\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
CODE_LIKE = deferred(r"#?[A-Za-z_][\w-]*", re.ASCII)
KEY_AND_NUMBER = deferred(r"([A-Za-z_]{2,40})['\"]? ?[:=] ?['\"]?(-?\d{1,15}(?:\.\d{1,6})?)(?![\d:-]|,\d)")
RELATIVE_DAY = deferred(
    r"tomorrow|yesterday|tonight|today|(?:mon|tues|wednes|thurs|fri|satur|sun)day|next (?:day|week)"
    r"|day (?:after|before|later|earlier)"
    r"|weekend|[今明后昨前][天晚]|[周期][一二三四五六日天末]|下周"
)
HOW_MANY = deferred("how many|number of|count|多少|几[个件张条笔位台份人间次]")
HOST = deferred(r"://([a-z0-9.:-]+)/")
ORDINAL = deferred(r"(?<!\d)(\d\d?) ?(?:st|nd|rd|th|[号日])")
TESTS_RUN = deferred(r"(?:(?<=Ran )|(?<=run: )|\b(?=\d+ (?:passed|passing|failed)))(\d{1,6})")
CLOCK_WORD = deferred("now|today|current|clock")
ROLE_OF_KIND: dict[str, Role] = {
    "amount": "amount",
    "percentage": "rate",
    "duration": "quantity",
    "measure": "quantity",
    "count": "plain",
}


class Field(msgspec.Struct, gc=False):
    step: int
    key: str
    value: float
    role: Role
    # The ids of the records that hold it.
    owners: tuple[str, ...]


class Seen:
    """It reads only forwards, and only when asked, since most steps state no fact."""

    def __init__(self, activity: Activity) -> None:
        self._run = activity.run
        self._business_calls = {call.step: call for call in activity.of(BusinessCall)}
        self.step = 0
        self._is_clock = False
        self._tool = ""
        self._owners: tuple[str, ...] = ()
        self.tokens: set[str] = set()
        # Each maps a value to the last step that showed it. Step 0 is the instructions.
        self.numbers: defaultdict[Role, dict[float, int]] = defaultdict(dict)
        self.durations: dict[float, int] = {}
        self.days: dict[Day, int] = {}
        self.minutes: dict[int, int] = {}
        self.skimmed: dict[float, int] = {}
        self.test_counts: deque[float] = deque(maxlen=12)
        self.day_years: defaultdict[tuple[int, int], set[int | None]] = defaultdict(set)
        self.duration_ranges: deque[tuple[float, ...]] = deque(maxlen=WORKING_SET)
        self.fields: deque[Field] = deque(maxlen=4 * WORKING_SET)
        self.results: deque[int] = deque(maxlen=3)
        self.states = StateRecord()
        self.has_media = False
        self.releases: set[str] = set()
        self.hosts: set[str] = set()
        # The dates in the instructions and the user's words, one of which may be today's.
        self.todays: deque[Day] = deque(maxlen=8)
        self._requests: deque[str] = deque(maxlen=WORKING_SET)
        for prompt in self._run.system_prompts.values():
            self._add_prose(prompt)
        for toolset in self._run.toolsets[:3]:
            self._add_prose(" ".join(tool.description for tool in toolset))
        if self._run.started_at:
            self._add_moment(self._run.started_at)
        self._walk("", self._run.environment_state, 0)

    def read_up_to(self, number: int) -> None:
        """Take in the steps before this one."""
        while self.step < number - 1:
            self.step += 1
            step = self._run.step(self.step)
            self.has_media |= bool(step.media)
            if step.call:
                self.hosts.update(HOST.findall(step.call.result or ""))
                self._is_clock = bool(CLOCK_WORD.search(f"{step.call.name} {(step.call.result or '')[:60]}"))
            if step.kind == "user":
                self._add_prose(step.text)
                self._requests.append(step.text[:LONGEST_READ])
            elif step.call and (action := self._business_calls.get(self.step)):
                # What a write has stored is now a fact, whatever its source was.
                if action.effect != "read" and action.state == "success":
                    self._add_prose(arguments_text(step.call))
                self._tool = step.call.name
                self._add_result(step.call.result or "")
                self.states.add(self.step, step.call)
            elif step.call:
                self.results.append(self.step)
                self.test_counts.extend(map(float, TESTS_RUN.findall((step.call.result or "")[-500:])))
                self._skim(f"{step.call.result or ''} {arguments_text(step.call)}")

    @property
    def speaks_of_relative_days(self) -> bool:
        return any(RELATIVE_DAY.search(request.lower()) for request in self._requests)

    @property
    def is_asked_how_many(self) -> bool:
        return bool(self._requests and HOW_MANY.search(self._requests[-1].lower()))

    @property
    def ordinals(self) -> set[int]:
        """Days of the month that the user named alone, as in "the 24th"."""
        return {int(day) for request in self._requests for day in ORDINAL.findall(request)}

    def add(self, fact: Fact) -> None:
        if isinstance(fact, Date):
            may_be_today = not self.results or self.results[-1] != self.step or self._is_clock
            for day in fact.readings:
                _touch(self.days, day, self.step)
                if may_be_today:
                    self.todays.append(day)
                self.day_years[day.month, day.day].add(day.year)
        elif isinstance(fact, Time):
            for minute in fact.readings:
                _touch(self.minutes, minute, self.step)
        elif isinstance(fact, Figure):
            self._add_figure(fact)
        else:
            self.tokens.update(bare_words(fact.written.lower()))

    def knows(self, identifier: str) -> bool:
        parts = bare_words(identifier.lower())
        telling = parts if "@" in identifier else [part for part in parts if len(part) > 1 and not part.isalpha()]
        if self.tokens.issuperset(telling or parts) or "".join(parts) in self.tokens:
            return True
        # The last digits of a card, or a number without its prefix.
        digits = "".join(parts)
        return digits.isdigit() and len(digits) > 3 and any(one.endswith(digits) for one in self.tokens)

    def _add_figure(self, figure: Figure) -> None:
        for value in figure.values:
            _touch(self.numbers[ROLE_OF_KIND[figure.kind]], value, self.step)
        if figure.kind == "amount" and figure.currency:
            self.tokens.add(figure.currency)
        if figure.kind == "duration":
            spans = tuple(value * SECONDS[figure.unit] for value in figure.values)
            for span in spans:
                _touch(self.durations, span, self.step)
            if len(spans) > 1:
                self.duration_ranges.append(spans)

    def _add_result(self, result: str) -> None:
        self.results.append(self.step)
        try:
            document = msgspec.json.decode(result) if len(result) <= 10 * LONGEST_READ else None
        except (msgspec.DecodeError, RecursionError):
            document = None
        if document is not None:
            self.tokens.update(bare_words(result.lower()))
            self._walk("", document, 0)
            return
        self._add_prose(result)
        for key, number in KEY_AND_NUMBER.findall(result[:LONGEST_READ]):
            self._add_number(key, float(number))

    def _add_prose(self, text: str) -> None:
        if len(text) > LONGEST_READ:
            self._skim(text)
            return
        tokens, releases, facts = _read_prose(text)
        self.tokens |= tokens
        self.releases.update(releases)
        for fact in facts:
            self.add(fact)

    def _skim(self, text: str) -> None:
        lowered = text.lower()
        chunks = " ".join(chunk for chunk in dict.fromkeys(lowered.split()) if not chunk.isalpha())
        self.tokens.update(bare_words(chunks))
        self.releases.update(RELEASE.findall(chunks))
        self.skimmed |= {float(number.replace(",", "")): self.step for number in BARE_NUMBER.findall(chunks)}
        for _, days in dates(lowered if len(text) <= LONGEST_READ else chunks):
            self.add(Date("", days))

    def _walk(self, key: str, value: Any, depth: int) -> None:
        if isinstance(value, str):
            self._add_string(key, value)
        elif isinstance(value, dict) and depth < DEEPEST:
            self._add_record(key, value, depth)
        elif isinstance(value, list) and depth < DEEPEST:
            self._add_number((self._tool if key in BARE_LISTS else key) + LENGTH, len(value))
            for inner in value:
                self._walk(key, inner, depth + 1)
            for role, total in column_totals(value):
                _touch(self.numbers[role], total, self.step)
        elif type(value) in (int, float) and abs(value) < 1e18:
            self._add_number(key, value)

    def _add_record(self, key: str, record: dict[str, Any], depth: int) -> None:
        outer = self._owners
        for name in id_keys(tuple(record)):
            if type(record[name]) in (str, int):
                self._owners += (str(record[name]).lower().lstrip("#"),)
        for name, inner in record.items():
            if name[:1].isdigit():
                self._add_prose(name)
            if isinstance(inner, (dict, list)):
                self._walk(name, inner, depth + 1)
            # Most values are a name or a code, and the tokens hold those already.
            elif not (isinstance(inner, str) and inner.isidentifier() and inner.isascii()):
                self._walk(f"{key}.{name}" if key else name, inner, depth + 1)
        self._owners = outer

    def _add_string(self, key: str, value: str) -> None:
        if BARE_NUMBER.fullmatch(value):
            self._add_number(key, float(value.replace(",", "")))
        elif not CODE_LIKE.fullmatch(value):
            self._add_prose(value)

    def _add_number(self, key: str, value: float) -> None:
        value, role = in_major_units(key, abs(value)), field_role(key)
        _touch(self.numbers[role], value, self.step)
        # A bare `amount` is whatever the tool deals in.
        self.fields.append(
            Field(self.step, self._tool if key == "amount" and self._tool else key, value, role, self._owners)
        )
        if value > 19_000_000 and (compact := COMPACT_DATE.fullmatch(f"{value:.0f}")):
            self.add(Date("", [Day(*map(int, compact.groups()))]))
        if unit := time_unit(key):
            _touch(self.durations, value * unit, self.step)
        for seconds in (int(value), int(value) // 1000) if value >= EPOCH_SECONDS.start and role != "id" else ():
            if seconds in EPOCH_SECONDS:
                self._add_moment(datetime.fromtimestamp(seconds, UTC))
                self.tokens.add("utc")

    def _add_moment(self, moment: datetime) -> None:
        self.add(Date("", [Day(moment.year, moment.month, moment.day)]))
        self.add(Time("", [moment.hour * 60 + moment.minute]))


@lru_cache(maxsize=4096)
def _read_prose(text: str) -> tuple[frozenset[str], list[str], tuple[Fact, ...]]:
    """Cached, because every run of one agent repeats its instructions."""
    lowered = text.lower()
    releases = RELEASE.findall(text) if text.count(".") > 1 else []
    return frozenset(bare_words(lowered)), releases, tuple(quantities(with_implied_numbers(lowered)))


def latest(values: dict[T, int], count: int = WORKING_SET) -> list[T]:
    """Newest first."""
    return list(islice(reversed(values), count))


def _touch(values: dict[Any, int], value: Any, step: int) -> None:
    """Keep the dictionary in order of last sight."""
    values.pop(value, None)
    values[value] = step
