"""Messages as agent frameworks and tracing conventions write them."""

from ingest.messages.frameworks import bedrock, gemini, genai, langchain
from ingest.messages.model import Dialect

DIALECTS: tuple[Dialect, ...] = (langchain.DIALECT, genai.DIALECT, gemini.DIALECT, bedrock.DIALECT)
