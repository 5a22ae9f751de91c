"""Whether a reply asks the user something, in English or Chinese."""

import re

# A question mark in code or in a link asks nothing.
NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|https?://[!-~]*[\w/=]", re.DOTALL | re.ASCII)
SENTENCE = re.compile(r"[^.!?。！？\n]+[.!?。！？]?")
ASKING = re.compile(
    r"[?？]$|[吗嗎][。]?$|请问"
    r"|\bplease (?:confirm|clarify|specify|provide|tell me|choose)\b"
    r"|\blet me know (?:which|whether|what|how you|if you(?:['’]d| would)? (?:like|want|prefer))\b|\bsay the word\b"
    r"|\b(?:once|if) you confirm\b|[您你]确认后"
    r"|(?:请|麻烦)[您你]?先?(?:确认|提供|告知|告诉我|说明|选择)",
    re.IGNORECASE,
)
# The offer that closes a finished conversation waits for no answer.
COURTESY = re.compile(
    r"\banything else (?:that )?(?:I|we) (?:can|could|may)\b|\b(?:help|assist)(?: you)? with anything else\b"
    r"|\b(?:need|like|want) (?:help with )?anything else\b"
    r"|还有(?:什么|其他|别的).{0,8}(?:帮|协助|需要)",
    re.IGNORECASE,
)


def is_question(text: str) -> bool:
    sentences = (sentence.strip() for sentence in SENTENCE.findall(NOT_PROSE.sub("_", text)))
    return any(ASKING.search(sentence) and not COURTESY.search(sentence) for sentence in sentences)
