"""The words and patterns by which error messages are read."""

import re

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|tember|ober|ember)?"
_WEEKDAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:day|sday|nesday|rsday|urday)?"
_UNIT = r"(?:[nµm]?s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|[kKmMgGtT]i?[bB]|[kKMGBx]|[MG]i|bytes|tokens|%)"
_DOMAIN = r"(?:com|net|org|io|cn|dev|ai|local|internal|svc|example|test)"
_SEGMENT = r"[\w.@~%+=一-鿿-]"
_EXTENSION = (
    r"(?:pyi?|[cm]?[jt]sx?|go|rs|java|kt|rb|php|[ch](?:pp)?|cs|sh|sql|json[l5]?|ya?ml|toml|ini|cfg|conf|lock|env|xml"
    r"|html?|css|md|rst|txt|log|[ct]sv|xlsx?|docx?|pptx?|pdf|png|jpe?g|gif|svg|mp[34]|wav|zip|tar|gz|parquet|db|bin)"
)

# What comes before a number that says what went wrong, rather than to what.
_BEFORE_A_CODE = (
    r"(?i:\b(?:https?(?:/\d(?:\.\d)?)?|(?:status|exit|return|err(?:or)?)[ _]?(?:code|status)|status|code|errno|error"
    r"|err|signal|exit(?:ed)?(?: with)?|rc|sqlstate|failed with|failed(?= \())"
    r"|状态码?|错误码|错误代码|退出码|退出代码|返回码|响应码|信号)[\"']?[ :=：(\[为是#]{0,3}"
)
CODE = re.compile(
    rf"{_BEFORE_A_CODE}(-?(?:[A-Z]{{0,4}}-?\d{{1,6}}|\d\d[A-Z]\d\d))(?![\w:-]\w|\w|\.\d| {_UNIT}\b)", re.ASCII
)
HTTP_STATUS = re.compile(
    r"(?<![\w.,:/#$¥￥€£-])(?<!\w\[)(4(?:0\d|1[0-8]|2[1-9]|31|51|99)|50[0-8]|52[0-9])"
    rf"(?![\w/-]|[.,:]\d| ?{_UNIT}\b| ?[元毫秒个条次件天])",
    re.ASCII,
)
NAMED_CODE = re.compile(r"E[A-Z]{4,}|SIG[A-Z]{3,}|[A-Z]+(?:_[A-Z]+)+|[A-Z]\w+(?:Error|Exception)")

# Tried in this order. A group's name is its placeholder.
VOLATILE = re.compile(
    "|".join(
        f"(?P<{name}>{pattern})"
        for name, pattern in {
            "url": r"\b[a-z][a-z0-9+]{1,12}://[!#-&(*-~]*[\w/=]",
            "email": r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
            "time": r"(?<!\w)(?:\d{4}[-/]\d\d?[-/]\d\d?(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?"
            r"|\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?|(?:\d{4}年)?\d\d?月\d\d?[日号]"
            rf"|(?:\d\d? )?{_MONTH}\.? \d\d?(?:st|nd|rd|th)?(?:,? \d{{4}})?|\d\d? {_MONTH}(?: \d{{4}})?"
            rf"|{_WEEKDAY})(?!\w)",
            "path": rf"(?<![\w./\\-])(?!(?:I/O|N/A|and/or|read/write)\b)(?:[A-Za-z]:)?(?:[\w.@~-]*[/\\]+(?=[\w.])"
            rf"(?:{_SEGMENT}+[/\\]+)*(?:{_SEGMENT}+\.{_EXTENSION}\b|[\w.@~%+=-]*\w)?|[\w.-]+\.{_EXTENSION}\b)(?::\d+)*"
            rf"|(?<=[ '\"“「])(?:{_SEGMENT}+/)*{_SEGMENT}+\.{_EXTENSION}\b",
            "host": rf"(?<![\w.-])(?:\d+(?:\.\d+){{3}}|(?:[\w-]+\.)+{_DOMAIN})\b(?::\d+)?",
            "n": rf"(?<![\w.-])[$¥￥€£#+-]?\d+(?:[.,]\d+)*(?: ?{_UNIT}|st|nd|rd|th)?(?![\w-]\w|\w)",
            "id": r"(?<![\w.-])#?(?=[\w.-]*\d)\w+(?:[.-]\w+)*",
        }.items()
    ),
    re.ASCII,
)
# A linter's or a database's code, or an encoding. It counts until the data shows it to be an id.
DIAGNOSTIC = re.compile(
    r"(?:[EWF]|TS|CS|SC|PG|PGRST|ERR|ORA|SQL)-?\d{3,5}|(?i:utf|sha|md|base|int|float|ipv|tls|oauth|python)-?\d{1,3}|s3"
)
RULE_NUMBER = re.compile(r"(?:\b(?i:rule|policy|check|constraint)|规则|策略) ?([A-Z]{1,4}-?\d{1,4})\b", re.ASCII)
# Whose failure it was never says what failed.
NAMED_PARTY = re.compile(
    r"(\b(?i:user|customer|passenger|member|owner|tenant|workspace|team|project|account|branch|named)|用户|客户|商品|租户)"
    r"(?<!odule named)( ?)(?:'[^']{1,40}'|\"[^\"]{1,40}\"|“[^”]{1,20}”|「[^」]{1,20}」"
    r"|(?:(?<=user )|(?<=customer )|(?<=passenger ))[A-Z][a-z]+(?: [A-Z][a-z]+)?\b)",
    re.ASCII,
)
# What is quoted after these is a part of a program, and so likely to matter.
BEFORE_A_PROGRAM_NAME = re.compile(
    r"(?:property|field|column|module named|attribute|parameter|argument|option|tool|command|scope|字段|参数)\W*$",
    re.IGNORECASE,
)
SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶苏魏吕丁沈姚卢姜崔钟谭陆汪范钱"
)

# Advice that a message may or may not end with.
ADVICE = re.compile(
    r"[,;.(，；。（-] ?(?:please |will |giving up|gave up|retry|attempt|try again|aborting|see |did you mean"
    r"|请|稍后|已放弃|放弃|正在重试|将重试).*",
    re.IGNORECASE,
)
FILLER_WORD = re.compile(
    r"an?|the|is|are|was|were|be|been|being|has|have|had|do|does|did|to|of|in|on|at|for|with|by|from|and|or|that|this"
    r"|its?|as|error|err|fatal|warning|sorry|[的了该此于在为是被错误]"
)
# Stems that only say what sort of value follows.
PLAIN_LABEL = re.compile(r"(?:file?|path|directory|url|host|id|number|name?|value?|user)$")
ERROR_PREFIX = re.compile(r"^(?:error|错误)[:：] ?", re.IGNORECASE)
NEGATIONS = frozenset(["no", "not", "never", "without", "cannot", "unable", "non", "不", "未", "没", "无", "非"])
# Spellings of one thing.
SPELLINGS = (
    (re.compile(r"\b(?:can't|can not|could not|couldn't|unable to|failed to)\b", re.IGNORECASE), "cannot"),
    (re.compile(r"n't\b"), " not"),
    (re.compile(r"\b(?:cannot find|no such|do(?:es)? not exist)\b", re.IGNORECASE), "not found"),
    (re.compile(r"未找到|找不到|没有找到"), "不存在"),
    (re.compile(r"\btime(?:d |d-| )out\b", re.IGNORECASE), "timeout"),
)
ENDING = re.compile(r"(?<=[a-z]{3})(?:ions?|ing|e?d|e?s|e)$")

# The line of a tool's output that says what went wrong.
COMPLAINT = re.compile(
    r"error|exception|fail|fatal|denied|not found|no such|cannot|invalid|错误|失败|异常|无法|不存在", re.IGNORECASE
)
MESSAGE_KEYS = (
    "error",
    "errors",
    "code",
    "error_code",
    "errorCode",
    "status",
    "message",
    "msg",
    "detail",
    "reason",
    "错误",
)
TOOL_NAME = re.compile(
    r"^([\w.:/-]+)$|['\"`“‘「]([\w.:/-]+)['\"`”’」]|([A-Za-z][A-Za-z0-9]*(?:[_.][A-Za-z0-9]+)+)"
    r"|(?:(?i:tool|function)(?::| named)|(?i:unknown|no such) tool|工具[:：]?) ?([\w-]+)",
    re.ASCII,
)
