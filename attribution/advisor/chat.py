"""One question to a model of either provider."""

from typing import NamedTuple

from attribution.advisor.config import Config
from attribution.endpoints import EndpointError, provider_endpoint
from ingest.messages.usage import from_usage
from ingest.values import as_dict, as_list, as_text

# Anthropic requires a limit. OpenAI-compatible servers disagree on its name, so they get none.
ANTHROPIC_MAX_TOKENS = 2048


class Answer(NamedTuple):
    text: str
    # In and out; None where the server does not count.
    tokens: int | None


class Chat:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._endpoint = provider_endpoint(config.provider, config.url, config.key, config.timeout)

    def ask(self, instructions: str, question: str) -> Answer:
        config, asked = self._config, {"role": "user", "content": question}
        if config.provider == "anthropic":
            body = {"max_tokens": ANTHROPIC_MAX_TOKENS, **config.options, "system": instructions, "messages": [asked]}
        else:
            body = {**config.options, "messages": [{"role": "system", "content": instructions}, asked]}
        response = as_dict(self._endpoint.post(body | {"model": config.model}))
        choices = as_list(response.get("choices"))
        message = as_dict(as_dict(choices[0]).get("message")) if choices else response
        if "content" not in message:
            raise EndpointError("answered with something other than a message")
        content, usage = message["content"], from_usage(response.get("usage"))
        if isinstance(content, list):
            content = "".join(as_text(as_dict(block).get("text")) for block in content)
        counts = [count for count in (usage.input_tokens, usage.output_tokens) if count and count > 0]
        return Answer(as_text(content), sum(counts) if len(counts) == 2 else None)

    def close(self) -> None:
        self._endpoint.close()
