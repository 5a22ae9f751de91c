"""Every format that Firstfault reads. The first that recognises a record reads it, so specific ones come first."""

from ingest.formats import (
    atif,
    chat,
    claude_code,
    codex,
    codex_exec,
    exchanges,
    gateway_log,
    inspect_log,
    mini_swe_agent,
    native,
    nemo_gym,
    openhands_evaluation,
    openhands_v0,
    openhands_v1,
    signals,
    summaries,
    swe_agent,
    tau_bench,
    traces,
    vercel_chunks,
)
from ingest.formats.protocol import Format

FORMATS: tuple[Format, ...] = (
    native.FORMAT,
    *traces.FORMATS,
    atif.FORMAT,
    inspect_log.FORMAT,
    mini_swe_agent.FORMAT,
    swe_agent.FORMAT,
    nemo_gym.FORMAT,
    tau_bench.FORMAT,
    tau_bench.TAU2,
    openhands_evaluation.FORMAT,
    openhands_v0.FORMAT,
    openhands_v1.FORMAT,
    claude_code.FORMAT,
    codex.FORMAT,
    codex_exec.FORMAT,
    vercel_chunks.FORMAT,
    exchanges.FORMAT,
    chat.ENVELOPE,
    gateway_log.FORMAT,
    summaries.FORMAT,
)
# These go by few keys, so a log that is open has first claim on a record.
LOOSE_FORMATS: tuple[Format, ...] = (chat.BARE, signals.FORMAT, gateway_log.OTHER_LINES)
