"""The kinds of agent, and how `--agent` names them."""

import os
import re
import shutil
import sys
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ingest.values import Json
from regressions.runner.agents.protocol import Agent, AgentError, BusyError, Reply, Usage

__all__ = ["Agent", "AgentError", "AgentOptions", "BusyError", "Reply", "SetupError", "Usage", "open_agent"]

FORMS = "cmd:COMMAND, python:MODULE:FUNCTION, an http(s) URL, openai:MODEL or anthropic:MODEL"
_TARGET = re.compile(r".+:[\w.]+")


class SetupError(ValueError):
    """The run cannot start as it was asked for."""


@dataclass(frozen=True, kw_only=True)
class AgentOptions:
    # Seconds a turn.
    timeout: float = 120
    interpreter: str | None = None
    base_url: str | None = None
    # Added to each request to a model, such as `temperature`.
    model_options: Json = field(default_factory=dict)


def open_agent(name: str, options: AgentOptions) -> Agent:
    """Each kind is imported only when it is asked for: the HTTP client is slow to load."""
    kind, _, rest = (part.strip() for part in name.partition(":"))
    match kind.lower() if rest else None:
        case "cmd":
            from regressions.runner.agents.command import CommandAgent

            return CommandAgent(rest, options.timeout)
        case "python" if _TARGET.fullmatch(rest):
            from regressions.runner.agents.function import FunctionAgent

            found = options.interpreter or shutil.which("python") or shutil.which("python3") or sys.executable
            return FunctionAgent(rest, found, options.timeout)
        case "http" | "https":
            from regressions.runner.agents.endpoint import EndpointAgent

            return EndpointAgent(
                checked_url(name.strip(), "--agent"), checked_key("FIRSTFAULT_AGENT_TOKEN"), options.timeout
            )
        case "openai":
            from regressions.runner.agents.openai import OpenAIAgent

            url, body = checked_url(options.base_url, "--base-url"), options.model_options | {"model": rest}
            return OpenAIAgent(url, checked_key("OPENAI_API_KEY"), body, options.timeout)
        case "anthropic":
            from regressions.runner.agents.anthropic import AnthropicAgent

            url, body = checked_url(options.base_url, "--base-url"), options.model_options | {"model": rest}
            return AnthropicAgent(url, checked_key("ANTHROPIC_API_KEY"), body, options.timeout)
    raise SetupError(f"--agent must be {FORMS}")


def checked_url(url: str | None, option: str) -> str:
    """There is no default: a suite holds production conversations, which go only where the engineer says."""
    try:
        parts = urlsplit(url or "")
        if url and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError as error:
        raise SetupError(f"{option}: {error}") from error
    raise SetupError(f"this needs {option} with an http:// or https:// address")


def checked_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"{variable} holds a character that cannot stand in a header")
    return key
