"""The vocabulary of test frameworks: what each matcher demands, and how strongly."""

from http import HTTPStatus

from attribution.patterns import deferred

HINT = deferred(r"[aA]ssert|[eE]xpect|require\.|raises|warns|verify\(|should|statusCode|\b(?:t|s|suite)\.")
CONSTANT = deferred(r'-?[\d._]+|"[^"]*"|[Tt]rue|[Ff]alse|None')
LITERAL = deferred(r'"[^"]*"|(?<![\w.])-?\d[\d_]*(?:\.\d+)?(?:e-?\d+)?|\b(?:[Tt]rue|[Ff]alse|None|null|nil)\b')
LENGTH = deferred(r"^([\w.]+)\.(?:length|size\(\)|len\(\))$")
_WHOLE_NUMBER = deferred(r"(-?\d[\d_]*)(?:\.0*|L)?")
_SPELLINGS = {"null": "None", "nil": "None", "true": "True", "false": "False"}
_STATUS_NAME = deferred(
    r"(?:\w+\.)?(?:(?i:HttpStatus|StatusCodes?)(?:\.|::)|http\.Status|HTTP_\d{3}_)(\w+)(?:\.value\(\))?"
)
_STATUSES = {status.name.replace("_", ""): str(status.value) for status in HTTPStatus}
# What only satisfies a type checker: `x!.y`, `(x as T).y`, and the message of Rust's `expect`.
_FOR_TYPES = deferred(
    r'(?<=[\w)\]])!(?=[.\[]|$)|(?<!\w)\(([\w.]+) as [\w.<>\[\]]+\)| as \w+$|\.(?:expect\("[^"]*"\)|unwrap\(\))'
)
EMPTINESS = deferred(r"([\w.]+)\.(?:is_empty|isEmpty)\(\)")
EMPTY_VALUES = {"None", "False", "0", '""', "[]", "{}", "undefined"}
# Links of a fluent chain that demand nothing.
CONNECTIVES = {
    *("not", "to", "be", "been", "is", "that", "and", "have", "has", "with", "deep", "resolves", "as"),
    *("Not", "describedAs", "withFailMessage"),
}

SYMMETRIC = {"equal", "not equal"}
STRENGTHS = {"equal": 3, "raises": 3, "true": 1, "not true": 1, "type": 1, "either": 1, "called": 1, "not equal": 1}
OPPOSITES = {"<": ">=", ">=": "<", ">": "<=", "<=": ">"}
OPERATORS = {
    **dict.fromkeys(("==", "===", "is"), "equal"),
    **dict.fromkeys(("!=", "!==", "is not"), "not equal"),
    **{operator: operator for operator in ("<", ">", "<=", ">=", "in", "not in")},
}

# Relation, number of operands (0: all arguments; any beyond are a message), implied operands, and its names.
_MEANINGS: tuple[tuple[str, int, tuple[str, ...], str], ...] = (
    (
        "equal",
        2,
        (),
        "equal equals eq eql be is same isequalto issameas strictequal deepequal deepstrictequal equalvalues exactly "
        "listequal dictequal tupleequal setequal sequenceequal multilineequal arrayequals arrayequal equalf erroris "
        "areequal aresame equalto streq",
    ),
    (
        "not equal",
        2,
        (),
        "notequal notequals ne not isnot notsame isnotequalto notstrictequal notdeepequal arenotequal notbe",
    ),
    ("equal", 1, ("None",), "isnone null benil benull isnull nil noerror noerrorf"),
    ("not equal", 1, ("None",), "isnotnone notbenull notnull isnotnull notnil error"),
    ("not equal", 1, ("undefined",), "bedefined exist"),
    ("equal", 1, ("undefined",), "beundefined"),
    ("true", 1, (), "true istrue betrue ok betruthy"),
    ("not true", 1, (), "false befalse befalsey isfalse befalsy"),
    ("not empty", 1, (), "notempty isnotempty notzero"),
    ("length", 1, ("0",), "empty isempty beempty"),
    ("in", 2, (), "in"),
    ("not in", 2, (), "notin"),
    (">", 2, (), "greater gt greaterthan begreaterthan isgreaterthan above"),
    (">=", 2, (), "greaterequal ge greaterorequal begreaterthanorequal isgreaterthanorequalto least"),
    ("<", 2, (), "less lt lessthan belessthan islessthan below"),
    ("<=", 2, (), "lessequal le lessorequal belessthanorequal islessthanorequalto most"),
    ("length", 2, (), "len havelength hassize lengthof"),
    ("type", 2, (), "isinstance instanceof beinstanceof isinstanceof istype bea bean bekindof kindof beoftype"),
    (
        "close",
        0,
        (),
        "almostequal almostequals allclose becloseto iscloseto closeto indelta inepsilon arrayalmostequal near",
    ),
    (
        "raises",
        0,
        (),
        "raises raisesregex raisesregexp raisesmessage throws throw throwerror throwsexactly panics "
        "raise raiseerror throwserror",
    ),
    ("called", 0, (), "called havebeencalled"),
    ("called with", 0, (), "calledwith havebeencalledwith"),
)
_BY_NAME = {name: (relation, count, implied) for relation, count, implied, names in _MEANINGS for name in names.split()}


def meaning(name: str) -> tuple[str, int, tuple[str, ...]]:
    """An unknown matcher is a relation of its own, over all its arguments."""
    plain = name.lower().replace("_", "").removeprefix("to").replace("becalled", "havebeencalled")
    return _BY_NAME.get(plain, (plain, 0, ()))


def plain(operand: str) -> str:
    """One spelling for each constant."""
    if status := _STATUS_NAME.fullmatch(operand):
        return _STATUSES.get(status[1].upper().replace("_", ""), operand)
    operand = operand if operand.startswith('"') else _FOR_TYPES.sub(r"\1", operand)
    number = _WHOLE_NUMBER.fullmatch(operand)
    return number[1].replace("_", "") if number else _SPELLINGS.get(operand, operand)
