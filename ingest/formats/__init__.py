"""Every format that Firstfault reads. The first that recognises a record reads it, so specific ones come first."""

from ingest.formats import chat, gateway_log, mini_swe_agent, summaries, tau_bench, traces
from ingest.formats.protocol import Format

FORMATS: tuple[Format, ...] = (
    *traces.FORMATS,
    mini_swe_agent.FORMAT,
    tau_bench.FORMAT,
    chat.ENVELOPE,
    chat.BARE,
    gateway_log.FORMAT,
    summaries.FORMAT,
)
