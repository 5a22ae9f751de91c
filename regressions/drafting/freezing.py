"""The four frozen parts: the context, the environment, the turn's tools, and the goal with progress so far."""

import re
from collections.abc import Iterator

from ingest.redaction.secrets import MARKER
from ingest.trajectory import AGENT, MAIN_THREAD, PERSON, Call, Step
from ingest.values import as_text
from regressions.cases import Prefix
from regressions.drafting.fault import REWOUND, Fault, Numbered, calls_of
from regressions.drafting.shortening import shortened
from regressions.drafting.toolbox import arguments_of, definition
from regressions.drafting.transcript import Transcript, embedded_images

PROGRESS_LINES = 20
ARGUMENTS_SHOWN = 100
STEPS_LISTED = 8
TRUNCATION = re.compile(
    r"[\[<(][^\[\]<>()\n]{0,60}(?:truncated|clipped|elided|(?:lines|characters|chars|tokens) omitted|已截断)"
    r"|\b(?:output|result|response) (?:was |is |has been )?truncated|truncated(?:\.\.\.|…)|<elided_chars>",
    re.IGNORECASE,
)
COMPACTION = re.compile(
    r"continued from a previous conversation|summary of (?:the|our) (?:earlier |previous )?conversation"
    r"|(?:conversation|context|history) (?:was |has been )?(?:compacted|condensed|summari[sz]ed)|对话摘要|上下文已压缩",
    re.IGNORECASE,
)
TOOLS_NOTES = {
    "inferred": "Tools: inferred from the rest of the run, so the list may lack tools, descriptions and required "
    "arguments. Supply the real definitions.",
    None: "Tools: missing. The run records neither a tool list nor a call by this agent.",
}


def freeze(fault: Fault, steps: list[Numbered], transcript: Transcript) -> Prefix:
    """The goal and the progress come from all of `steps`, the messages from those that the model still had."""
    run, toolbox = fault.run, fault.toolbox
    system = run.system_prompts.get(fault.thread)
    # With a fence, the system prompt teaches the protocol and the model is offered no function.
    tools = [] if run.call_fence else [definition(tool) for tool in toolbox.tools]
    return Prefix(
        goal=next((step.text for _, step in steps if step.kind == "user" and step.actor == PERSON), ""),
        progress=_progress(fault, steps),
        messages=([{"role": "system", "content": system}] if system else [])
        + transcript.history(_in_view(fault, steps)),
        tools=tools if toolbox.source else None,
        tools_source=toolbox.source,
        environment=run.environment_state,
        call_fence=run.call_fence,
    )


def gaps(fault: Fault, steps: list[Numbered], prefix: Prefix) -> Iterator[str]:
    """Where the prefix may differ from what the agent really had."""
    system = fault.run.system_prompts.get(fault.thread, "")
    if not system:
        yield "Context: the run records no system prompt."
    elif MARKER.search(system):
        yield "Context: the system prompt holds a redaction marker, where the agent saw the real value."
    yield from _history_gaps(fault, steps)
    yield from _context_gaps(_in_view(fault, steps), fault.compacted_after)
    if fault.step.actor != AGENT and any(step.actor not in (fault.step.actor, PERSON) for _, step in steps):
        yield f"Context: several agents speak, each under its name. The turn under test is {fault.step.actor}'s."
    if prefix.environment is None:
        yield "Environment: missing. The run records no state beyond what its tool results show."
    elif calls_of(steps):
        yield "Environment: as it was when the run began. The calls since then may have changed it."
    if prefix.tools_source != "recorded":
        yield TOOLS_NOTES["inferred" if prefix.tools_source else None]
    if not prefix.goal:
        yield "Goal: missing. No user message comes before this turn."
    else:
        yield "Goal and progress: inferred from the first user message and the calls so far."


def _in_view(fault: Fault, steps: list[Numbered]) -> list[Numbered]:
    return fault.window if len(steps) == len(fault.before) else steps


def _history_gaps(fault: Fault, steps: list[Numbered]) -> Iterator[str]:
    if len(_in_view(fault, steps)) < len(steps):
        yield (
            f"Context: it starts at the summary that replaced steps 1 to {fault.compacted_after}. "
            "The harness may also have kept some of those, which the run does not record."
        )
    elif fault.compacted_after and len(steps) == len(fault.before):
        yield (
            f"Context: steps 1 to {fault.compacted_after} were compacted and the summary is not recorded, "
            "so the case holds more history than the agent had."
        )
    own = {number for number, _ in fault.before}
    earlier = enumerate(fault.run.steps[: fault.start - 1], start=1)
    rewound = [n for n, step in earlier if n not in own and step.kind != "model" and REWOUND.fullmatch(step.thread)]
    if rewound and fault.thread == MAIN_THREAD:
        yield f"Source: what had been rewound is left out, as it was for the agent ({_listed(rewound)})."
    if fault.thread != fault.step.thread:
        yield "Source: this step was later rewound. The context is what the agent had at the time."


def _listed(numbers: list[int]) -> str:
    listed = ", ".join(map(str, numbers[:STEPS_LISTED])) + (", …" if numbers[STEPS_LISTED:] else "")
    return f"step{'s' if numbers[1:] else ''} {listed}"


def _context_gaps(steps: list[Numbered], compacted_after: int | None) -> Iterator[str]:
    shown = [(number, step, _text(step)) for number, step in steps if step.kind != "thought"]
    found = {
        "redaction markers stand where the agent saw real values": [n for n, _, text in shown if MARKER.search(text)],
        "text was truncated": [number for number, _, text in shown if TRUNCATION.search(text)],
        "the history was compacted, so the agent may have seen a summary in place of earlier steps": [
            number for number, step, text in shown if not (step.call or compacted_after) and COMPACTION.search(text)
        ],
        "calls with no recorded result are left out": [n for n, call in calls_of(steps) if call.result is None],
        "images or files are left out": [n for n, step, _ in shown if step.media != embedded_images(step)],
    }
    for what, numbers in found.items():
        if numbers:
            yield f"Context: {what} ({_listed(numbers)})."


def _text(step: Step) -> str:
    return f"{as_text(step.call.arguments)}\n{step.call.result or ''}" if step.call else step.text


def _progress(fault: Fault, steps: list[Numbered]) -> list[str]:
    calls = [(number, call) for number, call in calls_of(steps) if call.result is not None]
    earlier = len(calls) - PROGRESS_LINES
    lines = [
        f"{_summary(call)}{f': {fault.activity.states[number]}' if fault.has_failed(number) else ''}"
        for number, call in calls[-PROGRESS_LINES:]
    ]
    return ([f"{earlier} earlier calls"] if earlier > 0 else []) + lines


def _summary(call: Call) -> str:
    values = ", ".join(map(as_text, arguments_of(call).values()))
    return f"{call.name}({shortened(values, ARGUMENTS_SHOWN)})"
