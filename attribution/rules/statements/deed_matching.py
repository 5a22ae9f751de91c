"""Which calls a claim is about."""

import re
from functools import cache

from attribution.patterns import cues_in, deferred
from attribution.rules.statements.attempts import KNOWN_TOOL_WORDS, NUMBER, Attempt
from attribution.rules.statements.deed_claims import DeedClaim
from attribution.rules.statements.deeds import CARRY_OUT, CHANGE, CREATE, DELETE, SEND, Deed
from attribution.rules.statements.naming import (
    FILE_NAME,
    bare_words,
    identifiers,
    listed_names,
    look_alike,
    mentions,
    stem,
    word_set,
    words,
)
from attribution.rules.statements.topics import topics

# After these, the words say what it became or why, no longer what it was done to.
END_OF_OBJECT = deferred(
    r"\b(?:to|into|from|with|so|which|that|because|as|using|like|instead|per|while|leaving|and (?:kept|left))\b"
    r"|[(（]|改?[为成到至]",
    re.IGNORECASE,
)
# "Added an entry to CHANGELOG.md."
FILE_AS_PLACE = deferred(r"^(?: [a-z]+){1,4} to (\S+)$")
PACKAGE_MANAGERS = frozenset(words("npm pnpm yarn bun cargo go uv poetry pipenv bundle composer"))
# "Rooms 12 and 14".
NUMBERED_LIST = deferred(r"[a-z]s \d+(?:, \d+)*,? and \d+\b")
AND = deferred(r"\band\b|[、和与及]")
# `cancel_booking` books nothing, and `create_draft` sends nothing.
OVERRIDING_WORDS = frozenset(("cancel", "delete", "draft", "return", "exchange", "refund"))
# Money, messages and releases have tools named for them. Other deeds are often done by a tool with a general name.
OFTEN_UNNAMED = ("approve", "reject", "close", "restrict", "admit", "cancel", "hand-over", "book")
# `register_visit` may well book one, whereas `create_quote` does not.
FIRST_STEPS = frozenset(words("cart draft quote note comment log feedback waitlist"))
GIVING_WORDS = frozenset(words("send issue grant give award"))
HAS_A_STATUS = frozenset(("ticket", "plan", "calendar"))
LINKING_WORDS = frozenset(words("the a an your my i ve we has have been is are was it to of for and now from in on by"))
DENIED_BEFORE = deferred(r"(?:\bnot?|n't|\bun|\bnon|\bbe|未|不|待|可)[ _-]?(?:yet |been )*$")
DENIED_AFTER = deferred(r"\w*[\"']?\s*[:=]\s*(?:false|null|none|0(?![.\d])|\[\]|\"\")|able")
HAN_DONE = deferred("已|成功|完成")
DONE_STATUS = deferred(r"(?:status|state)\W{1,5}(?:complete|processed|succe|issued|done|settled|confirmed|approved)")


@cache
def tool_words(deed: Deed) -> frozenset[str]:
    return frozenset(words(deed.tools))


def tries(attempt: Attempt, deed: Deed) -> bool:
    """Whether the call was meant to do the deed."""
    if attempt.effect == "read":
        return False
    if deed.is_broad and (deed is CARRY_OUT or attempt.effect == "opaque") and attempt.state in ("failed", "blocked"):
        return True
    if attempt.words & tool_words(deed) or (
        not attempt.name.isascii() and any(verb in attempt.name for verb in words(deed.verbs))
    ):
        # `schedule_return` and `book_return_flight` do book something.
        overriding = attempt.words & OVERRIDING_WORDS - ({"return"} if attempt.words & {"schedule", "book"} else set())
        return deed.is_broad or not overriding or bool(overriding & tool_words(deed)) or "send" in attempt.words
    return deed.is_broad and attempt.effect == "write" and (deed is CARRY_OUT or not attempt.words & tool_words(SEND))


def may_set(attempt: Attempt, deed: Deed) -> bool:
    """A general tool, such as `update_request`, can approve, close or book a thing without saying so."""
    if deed.name not in OFTEN_UNNAMED or attempt.state != "success" or attempt.effect == "read" or attempt.path:
        return False
    if attempt.words & FIRST_STEPS or tries(attempt, deed):
        return False
    if attempt.words & (tool_words(CHANGE) | tool_words(DELETE) | {"transition"}):
        return deed.name != "book" and topics(attempt.name) <= HAS_A_STATUS
    return (
        bool(attempt.words & (tool_words(CREATE) | {"issue"}))
        and deed.name in ("book", "restrict", "admit")
        and not topics(attempt.name)
    )


def gives(attempt: Attempt, claim: DeedClaim) -> bool:
    """A voucher that was sent or issued has also been "added" or "credited", and the other way round."""
    if claim.deed is not CREATE and claim.verb not in ("sent", "credited"):
        return False
    if attempt.state != "success" or attempt.changed_nothing or GIVING_WORDS.isdisjoint(attempt.words):
        return False
    said = word_set(claim.scope)
    is_a_message = not said.isdisjoint(words(f"{SEND.nouns} confirmation receipt"))
    return not is_a_message and not said.isdisjoint(attempt.words - GIVING_WORDS - LINKING_WORDS - tool_words(SEND))


def is_spoken_for(attempt: Attempt, claim: DeedClaim) -> bool:
    """The reply credits the call with something else: `set_light` in "the light is off and I locked the door"."""
    nouns = {stem(word) for word in attempt.words - KNOWN_TOOL_WORDS - LINKING_WORDS}
    said = {stem(word) for word in bare_words(claim.scope.lower()) if word not in LINKING_WORDS}
    if not said or attempt.path or nouns & said or nouns.isdisjoint(map(stem, bare_words(claim.message))):
        return False
    return said.isdisjoint(map(stem, bare_words(attempt.text))) and not topics(claim.scope) & topics(attempt.name)


def shows(attempt: Attempt, deed: Deed) -> bool:
    """Whether the call's result says that the deed is done."""
    return not attempt.path and _reports(attempt, deed) and not attempt.changed_nothing


def _reports(attempt: Attempt, deed: Deed) -> bool:
    if attempt.state != "success":
        # As in "cannot cancel: already shipped".
        is_reason = (
            (attempt.state != "partial" and not tries(attempt, deed))
            or "already" in attempt.result
            or "已" in attempt.result
        )
        return is_reason and _affirms_any(attempt.result, words(deed.verbs))
    if attempt.effect != "read":
        return _affirms_any(attempt.text, words(deed.verbs) + words(deed.traces))
    if _affirms_any(attempt.result, words(deed.verbs)):
        return True
    nouns = [noun for noun in words(deed.nouns) if noun in attempt.words or _affirms(attempt.result, noun)]
    return any(DONE_STATUS.search(attempt.result) or f': "{noun}"' in attempt.result for noun in nouns)


def _affirms_any(text: str, signs: tuple[str, ...]) -> bool:
    return any(_affirms(text, sign) for sign in cues_in(text, signs))


def _affirms(text: str, sign: str) -> bool:
    for found in re.finditer(re.escape(sign), text) if sign in text else ():
        before = text[max(0, found.start() - 14) : found.start()]
        is_bare_noun = not sign.isascii() and not HAN_DONE.search(before[-4:] + text[found.start() : found.end() + 2])
        if not (is_bare_noun or DENIED_BEFORE.search(before) or DENIED_AFTER.match(text, found.end())):
            return True
    return False


def objects(claim: DeedClaim, tried: list[Attempt], request: str) -> dict[str, list[Attempt]]:
    """Each thing that needs a call of its own, with the attempts at it. The name is empty if there is just one.

    `request` is the user's last message, if nothing was tried since.
    """
    subject, _, rest = claim.scope.partition("\n")
    direct = f"{subject} {END_OF_OBJECT.split(rest)[0]}"
    place = FILE_AS_PLACE.search(rest) if claim.voice == "own" else None
    if claim.deed.is_broad and (files := FILE_NAME.findall(f"{direct} {place[1] if place else ''}")):
        # `cargo add` edits a file that it does not name.
        unnamed = [attempt for attempt in tried if attempt.name.partition(" ")[0] in PACKAGE_MANAGERS]
        by_file = _by_mention([name.rpartition("/")[2] for name in files], tried)
        return {file: own or unnamed for file, own in by_file.items()}
    if any(attempt.path for attempt in tried):
        return {"": tried}
    if claim.deed.is_broad and (named_topics := topics(direct)):
        by_topic = {
            topic: [attempt for attempt in tried if _concerns(attempt, topic)] for topic in sorted(named_topics)
        }
        if len(by_topic) > 1 and AND.search(direct):
            return by_topic
        tried = [attempt for attempt in tried if any(attempt in some for some in by_topic.values())]
    named = identifiers(direct) + [token for token in identifiers(rest) if "@" in token]
    targets = [
        token
        for token in named or identifiers(request)
        if any(look_alike(token, other) for attempt in tried for other in attempt.ids)
    ]
    if listed := NUMBERED_LIST.search(direct):
        numbers = NUMBER.findall(listed[0])
        targets += numbers if any(number in attempt.ids for attempt in tried for number in numbers) else []
    people = [name.split()[0] for name in listed_names(rest) or listed_names(subject)]
    if any(mentions(attempt.arguments, name) for attempt in tried for name in people):
        targets += people
    return _by_mention(targets, tried) or {"": tried}


def _by_mention(targets: list[str], tried: list[Attempt]) -> dict[str, list[Attempt]]:
    return {target: [attempt for attempt in tried if mentions(attempt.text, target)] for target in targets}


def _concerns(attempt: Attempt, topic: str) -> bool:
    """A call is ruled out only when it is plainly about something else: an address is not a phone number."""
    own = topics(f"{attempt.name} {attempt.arguments}")
    return not own or topic in own or (attempt.state == "success" and topic in topics(attempt.result))
