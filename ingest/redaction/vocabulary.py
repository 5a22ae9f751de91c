"""What secrets look like and what they are called. Patterns that are not compiled here are RE2."""

import json
import re


def _also_escaped(words: str) -> str:
    """Chinese words as they are typed, and as JSON escapes them at any depth."""
    escaped = (json.dumps(word)[1:-1].replace("\\", r"\\+") for word in words.split("|"))
    return "|".join((words, *escaped))


# The start of a word, also right after an escape such as `\n` or `%20`.
START = r"(?:^|[^\w-]|:-|(?:^|\s|\\n|\x22)-|\\[nrt]|\\u[0-9a-fA-F]{4}|%[0-9A-F]{2})"
_GAP = r"(?:[ \t]|\\+t)"
_QUOTE = r"""\\*["'`]"""

# Secrets that say what they are.
SHAPES = {
    "api-key": (
        r"sk-[\w-]{20,}",  # OpenAI, Anthropic, DeepSeek, DashScope, Moonshot, OpenRouter, Langfuse
        r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",  # Stripe
        r"(?:gsk_|xai-|pplx-|r8_|whsec_|lin_api_|sk_)[A-Za-z0-9]{30,}",
        r"(?:tvly-|nvapi-|lsv2_(?:pt|sk)_|pcsk_)[\w-]{30,}",
        r"AIza[\w-]{35}\b",  # Google
        r"SG\.[\w-]{20,}\.[\w-]{20,}",  # SendGrid
    ),
    "cloud-key": (
        r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
        r"LTAI[A-Za-z0-9]{12,24}\b",  # Alibaba Cloud
        r"AKID[A-Za-z0-9]{32}\b",  # Tencent Cloud
        r"GOCSPX-[\w-]{20,}",
        r"do[opr]_v1_[0-9a-f]{64}",  # DigitalOcean
    ),
    "token": (
        r"gh[pousr]_[A-Za-z0-9]{20,}",
        r"github_pat_\w{22,}",
        r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}",
        r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",  # Slack
        r"(?:hf|npm|ntn|shpat|shpss|sbp)_[A-Za-z0-9]{30,}",
        r"(?:pypi-AgE|ya29\.|hvs\.|dckr_pat_)[\w-]{24,}",
        r"dapi[0-9a-f]{32}",  # Databricks
    ),
    "jwt": (r"eyJ[\w-]{8,}\.(?:eyJ|e30)[\w-]*(?:\.[\w-]*)?", r"eyJ[\w-]{8,}(?:\.[\w-]*){4}"),
}

# Secrets that their surroundings give away. The first group is the secret.
_ESCAPED = r"\\+u[0-9a-fA-F]{4}"
_ARGUMENT = rf"""(?:[^\s"'`\\]|{_ESCAPED})"""
_SAME_COMMAND = r"\b[^\n|;&]*?[ \t]"
SETTINGS = {
    "password": (
        r"""(?:://|:\\/\\/)(?:\[REDACTED:[\w-]+\]|[^\s:/@"'\[]*):"""
        rf"""((?:[^\s/"'`\\,<>]|{_ESCAPED})+)@[\w\[${{]""",
        rf"""(?:curl|wget){_SAME_COMMAND}(?:-u|--user|--proxy-user)[ =]?(?:{_QUOTE})?[^\s:"']+:({_ARGUMENT}+)""",
        rf"(?:mysql|mysqldump|mysqladmin|mariadb){_SAME_COMMAND}-p(?:{_QUOTE})?({_ARGUMENT}+)",
        rf"(?:sshpass -p ?|(?:docker login|mongosh){_SAME_COMMAND}-p |redis-cli{_SAME_COMMAND}-a )"
        rf"(?:{_QUOTE})?({_ARGUMENT}+)",
        rf"(?i:identified by|(?:with|encrypted|login) password) \\*'({_ARGUMENT}+)",
        r"""(?i:name: \w*passw(?:or)?d)(?:\s|\\+n)+value: (?:\\*["'])?([^\s"'\\]+)""",  # Kubernetes
        r"\w:([^\s:@\"'\\]+)@tcp\(",  # Go's MySQL driver
        r"""(?:auth=|BasicAuth)\([^,()\n]+, ?\\*["']([^\s"'\\]+)""",
        r"""://[^\s:/@"'\\\[]+:([\w+=]*[A-Za-z][\w+=]*/[\w+/=]+)@\w""",  # a slash that nobody escaped
        r"\blogin \S+\s+password ([^\s\"'\\]+)",
    ),
    "token": (
        r"(?i:bearer)(?: +|%20)([\w.~+/-]{8,}=*)",
        r"""(?i:name: \w*(?:token|secret|key))(?:\s|\\+n)+value: (?:\\*["'])?([^\s"'\\]+)""",
        r"://([A-Za-z0-9_-]{20,})@\w",
        r"(?:[?&;]|\\u0026)(?i:key|sig|signature|x-amz-signature|x-goog-signature)=([\w%+/=-]{16,})",
        r"hooks\.slack\.com/services/([A-Za-z0-9/]{20,})",
        r"(?:discord(?:app)?\.com/api/webhooks/\d+|/open-apis/bot/v2/hook)/([\w-]{20,})",
        r"(?:\b|bot)\d{8,10}:(AA[\w-]{33})",  # Telegram
    ),
}
AUTHORIZATION = rf"(?i)authorization(?:{_QUOTE})?: ?(?:{_QUOTE})?bearer ([\w.~+/-]{{6,}}=*)"
BASIC = r"\bBasic ([A-Za-z0-9+/]{8,}={0,2})"
KEY_EDGE = r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{4,5}"

CHINESE_NAMES = {"密码": "password", "密碼": "password", "口令": "password", "令牌": "token"} | dict.fromkeys(
    ("密钥", "秘钥", "私钥", "密鑰", "金鑰", "授权码"), "secret"
)
_CHINESE_NAME = _also_escaped("|".join(CHINESE_NAMES))
_NAME_END = (
    r"pass(?:word|wd|phrase|code)?s?\d?|pwd|secrets?|token|credentials?|auth|authorization|cookie|"
    r"(?:api|access|secret|private|signing|encryption|account|app|license|subscription|master|auth)[ _.-]?keys?|"
    rf"(?-i:_KEY)|key_base|{_CHINESE_NAME}"
)
_FIELD_WORDS = "field|input|textbox"
_COLON = _also_escaped("：|＝")
# The end of a name, and what joins it to a value: `password = `, `"token": `, `<secret>`, `**Password:** `.
ASSIGNMENT = (
    rf"(?i)({_NAME_END})(?:(?:{_QUOTE}\]?|\*\*)?{_GAP}*(?:: ?(?:str|string) ?=|:=|=>|%3D|[:=]|{_COLON})(?:\*\* )?|>|"
    rf"{_QUOTE},){_GAP}*"
)
# A JSON string that ends in a name, which may label another member: `{"element": "Password field", "text": ...}`.
LABEL = rf"""(?i)(?:{_NAME_END})[ ._-]*(?:(?:{_QUOTE})?\]|{_FIELD_WORDS})?\\*\x22"""
FLAG = rf"(?i)(?:--|\bENV |\bconfig(?:ure)? set )[\w.-]*?({_NAME_END}) +"
_ENGLISH_LINK = r"(?:(?: (?:for|of|on)(?: [\w@.-]+){1,4}?)?(?::| (?:is|was|to|will be)(?: now| set to)?:?))? +"
_CHINESE_LINK = _also_escaped("是|为|為|改成|改为|修改为|设为|设置为|设置成|重置为|更新为|换成|就是|已重置为|已改为")
# In prose, the second group is enough of what follows to rule out an ordinary word.
_ODD_WORD = r"""(\\*["'`“‘「]|[\w./-]*[0-9!@#$%^&*+~]|[\w-]{20})"""
PROSE = rf"(?i)(pass(?:word|phrase|code)|(?:api|access|secret)[ _]?key|secret|token){_ENGLISH_LINK}{_ODD_WORD}"
CHINESE_PROSE = (
    rf"(?i)({_CHINESE_NAME}|password|token|api[ _]?key|secret) ?(?:{_CHINESE_LINK})(?::|{_COLON})? *([!-~“‘「])"
)
# Chinese needs no word between a name and its value.
ADJACENT = rf"({_CHINESE_NAME}) ?{_ODD_WORD}"

# Names, as lower-case words joined by `_`. The first that fits gives the kind.
NAME_KINDS = {
    "password": re.compile(
        r"(?:pass(?:word|wd|phrase|code)s?\d?|pwd)$|(?:^|(?:db|user|admin|smtp|mail|ftp|sql|redis|root|proxy|auth)_?)pass$"
    ),
    "api-key": re.compile(r"(?:api|access|app|account|license|subscription|auth)_?keys?$"),
    "secret": re.compile(r"secrets?$|(?:secret|private|signing|encryption|master)_?key(?:s|_base)?$"),
    "token": re.compile(r"token$|_key$"),
    "credentials": re.compile(r"(?:^|_)(?:authorization|auth|credentials?)$"),
    "cookie": re.compile(r"(?:^|_)cookie$"),
}
HARMLESS_NAME = re.compile(
    r"(?:page|next|continuation|pagination|cursor|sync|cancel(?:lation)?|idempotency|eos|bos|pad|unk|sep|cls|mask)_?token$"
    r"|(?:public|primary|foreign|cache|sort|partition|idempotency|routing|object|s3|gpg|publishable)_key$"
    r"|^(?:old_?pwd$|(?:is|has|use|show|require|requires|ask|forgot)_)"
)
# Such a name says that its value is a credential, where a bare `token` may be a word of a parser.
CREDENTIAL_TOKEN = re.compile(r"(?:access|auth|api|refresh|bearer|session|bot|secret|private|github|slack)_?token$")
# Records that hold a name beside its value, as Kubernetes, HAR files and browser tools write them.
NAME_KEYS = ("name", "key", "Name", "Key", "selector", "element", "field", "label")
VALUE_KEYS = frozenset({"value", "Value", "text"})
FIELD_SUFFIX = re.compile(rf"""(?i)["']?\]$|[ _-](?:{_FIELD_WORDS})$""")

NOT_VALUES = frozenset(
    """none null nil true false undefined yes no on off str string bytes int integer bool boolean any object text number
    optional required secretstr varchar char password passwd pass pwd secret token key apikey value example placeholder
    redacted hidden masked empty blank unknown missing invalid incorrect wrong expired todo tbd n/a include omit
    same-origin self default unchanged changed reset updated correct valid ok error failed
    access_token refresh_token api_key option options flag argument parameter
    x-api-key client_secret secret_key""".split()  # noqa: SIM905
)
PLACEHOLDER = re.compile(
    r"\[REDACTED|^\$(?:[{(]|[A-Z_][A-Z0-9_]*$|[a-z_]+$|\d$)|^%[(s]|^%\w+%$|\{\w+\}|%\(\w+\)s|\[\w-\w|0-9a-|\{\{|^[<\[{].*[>\]}]$|\*{3}|\.{3}|…|"
    r"(?i:^x+$|[_-]x{3,}$|^(?:your|my)[ _-].*(?:key|token|secret|password)$|^your[ _-]|[_-]here$)|^[\W_]*$",
)
# Words of a description or an error message, which a passphrase seldom has.
SENTENCE = re.compile(
    r"(?i:\b(?:password|passphrase|required|characters)\b|^(?:is|must|should|can|cannot|not)\b)|^[\u3400-\u9fff\W]+$|"
    r"密码|^(?=[A-Z]).*\b(?i:the|is|are|of|to|for|be|not|must|your|this|an?|or|and)\b"
)
