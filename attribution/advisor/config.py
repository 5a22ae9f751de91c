"""Which model to ask. Only the operator's environment says so: nobody can redirect runs from a page."""

import os
from dataclasses import dataclass, field
from typing import cast, get_args

from attribution.endpoints import Provider, fits_a_header, is_http_url
from ingest.values import Json, as_float, parsed

PREFIX = "FIRSTFAULT_MODEL"
SMALLEST_CONTEXT = 4000


class ConfigError(ValueError):
    """The message names the variable."""


@dataclass(frozen=True, kw_only=True)
class Config:
    provider: Provider
    model: str
    url: str
    key: str = field(repr=False)
    context_tokens: int
    # For each project.
    daily_tokens: int
    timeout: float
    # Added to each request, such as `temperature`.
    options: Json

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}"


def read_config() -> Config | None:
    """None when no model is named."""
    if not (name := _variable("")):
        return None
    provider, _, model = (part.strip() for part in name.partition(":"))
    if provider.lower() not in get_args(Provider) or not model:
        raise ConfigError(f"{PREFIX} must be openai:MODEL or anthropic:MODEL.")
    # There is no default address: runs go only where the operator says.
    if not is_http_url(_variable("_URL")):
        raise ConfigError(f"{PREFIX}_URL must be the API's http:// or https:// address.")
    if not fits_a_header(_variable("_KEY")):
        raise ConfigError(f"{PREFIX}_KEY holds a character that cannot stand in a header.")
    if not isinstance(options := parsed(_variable("_OPTIONS") or "{}"), dict):
        raise ConfigError(f"{PREFIX}_OPTIONS must be a JSON object.")
    daily_tokens = int(_number("_DAILY_TOKENS", 1_000_000, least=SMALLEST_CONTEXT))
    return Config(
        provider=cast(Provider, provider.lower()),
        model=model,
        url=_variable("_URL"),
        key=_variable("_KEY"),
        context_tokens=min(daily_tokens, int(_number("_CONTEXT_TOKENS", 32_000, least=SMALLEST_CONTEXT))),
        daily_tokens=daily_tokens,
        timeout=_number("_TIMEOUT", 120, least=0.1),
        options=options,
    )


def _variable(suffix: str) -> str:
    return os.environ.get(PREFIX + suffix, "").strip()


def _number(suffix: str, default: float, least: float) -> float:
    number = as_float(_variable(suffix) or default)
    if number is None or number < least:
        raise ConfigError(f"{PREFIX}{suffix} must be a plain number, at least {least:g}.")
    return number
