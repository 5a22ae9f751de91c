"""The kinds of agent, and how `--agent` names them."""

import os
import re
import shutil
import sys
from dataclasses import dataclass, field

from attribution.endpoints import Endpoint, Provider, fits_a_header, is_http_url, provider_endpoint
from ingest.values import Json
from regressions.runner.agents.anthropic import AnthropicAgent
from regressions.runner.agents.command import CommandAgent
from regressions.runner.agents.function import FunctionAgent
from regressions.runner.agents.openai import OpenAIAgent
from regressions.runner.agents.protocol import Agent, AgentError, BusyError, Reply, Usage
from regressions.runner.agents.remote import RemoteAgent

__all__ = ["Agent", "AgentError", "AgentOptions", "BusyError", "Reply", "SetupError", "Usage", "open_agent"]

FORMS = "cmd:COMMAND, python:MODULE:FUNCTION, an http(s) URL, openai:MODEL or anthropic:MODEL"
KEY_VARIABLES: dict[Provider, str] = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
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
    kind, _, rest = (part.strip() for part in name.partition(":"))
    match kind.lower() if rest else None:
        case "cmd":
            return CommandAgent(rest, options.timeout)
        case "python" if _TARGET.fullmatch(rest):
            found = options.interpreter or shutil.which("python") or shutil.which("python3") or sys.executable
            return FunctionAgent(rest, found, options.timeout)
        case "http" | "https":
            url, key = checked_url(name.strip(), "--agent"), checked_key("FIRSTFAULT_AGENT_TOKEN")
            return RemoteAgent(Endpoint(url, key, options.timeout))
        case "openai":
            return OpenAIAgent(_api("openai", options), options.model_options | {"model": rest})
        case "anthropic":
            return AnthropicAgent(_api("anthropic", options), options.model_options | {"model": rest})
    raise SetupError(f"--agent must be {FORMS}")


def checked_url(url: str | None, option: str) -> str:
    """There is no default: a suite holds production conversations, which go only where the engineer says."""
    if not (url and is_http_url(url)):
        raise SetupError(f"this needs {option} with an http:// or https:// address")
    return url


def checked_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not fits_a_header(key):
        raise SetupError(f"{variable} holds a character that cannot stand in a header")
    return key


def _api(provider: Provider, options: AgentOptions) -> Endpoint:
    url = checked_url(options.base_url, "--base-url")
    return provider_endpoint(provider, url, checked_key(KEY_VARIABLES[provider]), options.timeout)
