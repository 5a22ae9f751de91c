"""Shell calls written as a code block in the reply, for models that run without function calling."""

import re

from ingest.trajectory import Call, Tool

FENCES = ("mswea_bash_command", "bash")
BASH = Tool(
    name="bash",
    description="Run one shell command.",
    parameters={"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
)


def split_call(text: str, fence: str) -> tuple[str, Call | None]:
    """The reply without its block, and the call. A reply with no block, or with several, runs nothing."""
    # The search stops at the last closing fence, or each opening one after it would scan to the end.
    end = text.rfind("\n```") + len("\n```")
    blocks = list(re.finditer(rf"```{re.escape(fence)}[^\S\n]*\n(.*?)\n```", text[:end], re.DOTALL))
    if len(blocks) != 1:
        return text, None
    block = blocks[0]
    prose = (text[: block.start()] + text[block.end() :]).strip()
    return prose, Call(name=BASH.name, arguments={"command": block[1].strip()})


def join_call(prose: str, command: str, fence: str) -> str:
    return f"{prose}\n\n```{fence}\n{command}\n```".lstrip()
