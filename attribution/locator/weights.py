"""How much each sign adds to the log-odds that a step is the first error."""

# `benchmarks/locator.py` fits these to labelled runs and prints them.
FITTED = {
    "blocks a later write": 1.8,
    "code": 1.1,
    "failed call": 2.3,
    "first failed code": 0.7,
    "last delegated work": 1.7,
    "lateness": -0.5,
    "new figure": 2.1,
    "source of the answer": 0.9,
    "supporting part": -1.5,
    "write": 1.9,
}
# The labelled runs hold too few of these to fit them, and no edits at all. They are set by judgement.
JUDGED = {
    "admitted": 1.5,
    "declines": 0.5,
    "edit": 3.5,
    "handover": 1.5,
    "last check": 1.5,
    "last report": 0.7,
    "last search": 1.5,
    "later change": -0.7,
    "nothing done": 1.5,
    "only an import": -1.5,
    "opening question": -1.0,
    "proposal": 1.0,
    "recovered": -1.0,
    "repeated failure": -1.5,
    "report": 0.5,
    "undone edit": 2.0,
    "unmended edit": 1.5,
}
WEIGHTS = FITTED | JUDGED

# Where a step has several signs, the first of these explains it.
TELLING = (
    *("blocks a later write", "unmended edit", "admitted", "failed call", "first failed code", "edit", "undone edit"),
    *("write", "handover", "declines", "proposal", "source of the answer", "new figure", "code"),
    *("last delegated work", "last search", "last check", "report", "last report"),
)
