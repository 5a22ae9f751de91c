"""Shell calls written as a code block in the reply, for models that run without function calling."""

import re

from ingest.messages.model import Message
from ingest.trajectory import Call, Tool

RETURN_CODE = re.compile(r"<returncode>(-?\d{1,9})</returncode>")
FENCES = ("mswea_bash_command", "bash")
BASH = Tool(
    name="bash",
    description="Run one shell command.",
    parameters={"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
)


def lift_call(message: Message, fence: str | None) -> bool:
    """Turn the reply's code block into its call, and say whether it had one."""
    if fence is None or message.calls:
        return False
    message.text, call = _split_call(message.text, fence)
    message.calls = [call] if call else []
    return call is not None


def exit_code(result: str) -> int | None:
    found = RETURN_CODE.match(result)
    return int(found[1]) if found else None


def join_call(prose: str, command: str, fence: str) -> str:
    return f"{prose}\n\n```{fence}\n{command}\n```".lstrip()


def _split_call(text: str, fence: str) -> tuple[str, Call | None]:
    """The reply without its block, and the call. A reply with no block, or with several, runs nothing."""
    # The search stops at the last closing fence, or each opening one after it would scan to the end.
    end = text.rfind("\n```") + len("\n```")
    blocks = list(re.finditer(rf"```{re.escape(fence)}[^\S\n]*\n(.*?)\n```", text[:end], re.DOTALL))
    if len(blocks) != 1:
        return text, None
    block = blocks[0]
    prose = (text[: block.start()] + text[block.end() :]).strip()
    return prose, Call(name=BASH.name, arguments={"command": block[1].strip()})
