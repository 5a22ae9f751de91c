"""HTTP routes and command-line options, as the common frameworks declare them."""

import re
from collections.abc import Iterator

from attribution.patterns import deferred
from attribution.rules.code.brackets import STRING, bracketed, split_list
from attribution.rules.code.interface.declarations import Declaration, declared
from attribution.rules.code.outline import Language, Statement

VERBS = "get|post|put|patch|delete|head|options"
# Flask, FastAPI, NestJS, Spring, JAX-RS, Actix and Rocket.
_DECORATOR = deferred(
    rf"@\w+\.({VERBS}|route|api_route|websocket)\(|@({VERBS}|request)Mapping\b|@({VERBS}|controller|path)\("
    rf"|#\[({VERBS}|route)\(",
    re.IGNORECASE,
)
# Express and its kin, net/http, Gin, Echo, chi and Axum.
_REGISTRATION = deferred(
    rf"\.(?P<verb>(?i:{VERBS}|all|any|route|use|handle|handlefunc|group|mount|nest|scope|resource))"
    r'\("(?P<method>[A-Z]+ )?(?P<path>/[^"]*)"(?:[,)]|$)'
)
_SEVERAL_PATHS = deferred(rf"\.({VERBS})\(\[([^\]]*)\]")
_DESCRIBED = deferred(r'\.route\(\{method:"(\w+)",(?:url|path):"([^"]*)"')
_ROUTER = deferred(
    r"(?:\w+:?=)?(?:(?:this|self|s)\.)?(?:\w*(?:app|router|routes?|server|mux|fastify|group)\w*|api|http|[reg]|v\d+)\."
    r"|\.route|.*(?:Router::|App::new|web::)",
    re.IGNORECASE,
)
_RESPONSE = deferred(r"(?:return ?)?(?:res(?:\.status\(2\d\d\))?\.json|jsonify|(?:Json|JSON)Response)\(\{|(return)\{")
_RESPONSE_KEY = deferred(r'"?(\w+)"?(?::|$)')
_DJANGO = deferred(r'\b(?:re_path|path|url|add_url_rule|add_api_route|router\.register)\(r?"([^"]*)",')
_PREFIX = deferred(
    r'(?:Router|Blueprint|include_router|register_blueprint)\(.*?prefix[=:]"([^"]*)"|setGlobalPrefix\("([^"]*)"'
)
_METHODS = deferred(rf'(?:"|RequestMethod\.|http\.Method|[,.])({VERBS})(?:"|\b(?<!"))', re.IGNORECASE)
_PLACEHOLDER = deferred(r"\(\?P<[^)]*\)|\{[^}]*\}|<[^>]*>|:\w+")
_REQUIRED_QUERY = deferred(
    r'@RequestParam(?:\((?:\w+=)?"(\w+)"\)| )(?!Optional|Map)[\w<>]+ ?\b(\w+)|(\w+):(?:str|int|float|bool)'
)
_OPTION = deferred(r"(?:add_argument|\.option|\.requiredOption|typer\.Option)\(")
_LONG_OPTION = deferred(r'(?<=[" ])--[a-z][\w-]*')
_ANY_METHOD = "ANY"


def is_handler(statement: Statement) -> bool:
    """Clients know a handler by its route, so its name and parameters are free to change."""
    return any(_DECORATOR.match(decorator.code) for decorator in statement.decorators)


def routes(statements: list[Statement], language: Language) -> Iterator[Declaration]:
    for statement in statements:
        code = statement.code
        if statement.is_decorator and (decorator := _DECORATOR.match(code)):
            yield from _decorated(statement, decorator)
        elif '"' not in code:
            continue
        elif _OPTION.search(code):
            for option in _LONG_OPTION.findall(code.partition("help=")[0]):
                yield declared(statement, "value", option, surface="option")
        elif language == "python":
            for path in (*_DJANGO.findall(code), *map("".join, _PREFIX.findall(code[:500]))):
                yield _route(statement, _ANY_METHOD, path)
        elif '"/' in code or " /" in code:
            yield from _registered(statement)


def response_keys(statements: list[Statement]) -> Iterator[Declaration]:
    """The keys of a body that a handler spells out."""
    for statement in statements:
        body = _RESPONSE.match(statement.code)
        if body and (not body[1] or any(is_handler(owner) for owner in statement.ancestors())):
            for item in split_list(bracketed(statement.code, body.end() - 1)[0]):
                if (key := _RESPONSE_KEY.match(item)) and key[1] not in ("error", "message", "detail"):
                    yield declared(statement, "field", key[1], "response", surface="schema")


def _decorated(statement: Statement, decorator: re.Match[str]) -> Iterator[Declaration]:
    verb = next(filter(None, decorator.groups())).upper()
    arguments = statement.code[decorator.end() :]
    path = re.match(r'\(?\{?"([^"]*)"|.*?\b(?:value|path)=\{?"([^"]*)"', arguments[:500])
    methods = [verb] if verb.lower() in VERBS.split("|") else _METHODS.findall(arguments.partition("method")[2])
    spelled = path[1] or path[2] or "" if path else ""
    default = "GET" if verb == "ROUTE" else _ANY_METHOD
    if "mock" not in decorator[0]:
        for method in methods or [default]:
            yield _route(statement, method, spelled)
        if statement.target and statement.target.code.startswith(("def ", "async def ", "public ")):
            yield from _query_parameters(statement.target, spelled)


def _query_parameters(handler: Statement, path: str) -> Iterator[Declaration]:
    """Those that a request must carry, in FastAPI and Spring. Dropping one breaks no client."""
    opening = handler.code.find("(")
    for item in split_list(bracketed(handler.code, opening)[0], types=True) if opening >= 0 else ():
        if (found := _REQUIRED_QUERY.fullmatch(item)) and (name := next(filter(None, found.groups()))) not in path:
            yield declared(handler, "alias", name, route_name(path), surface="schema", required=True)


def _registered(statement: Statement) -> Iterator[Declaration]:
    code = statement.code
    if not _ROUTER.match(code[:300]):
        return
    if described := _DESCRIBED.search(code):
        yield _route(statement, described[1], described[2])
    if several := _SEVERAL_PATHS.search(code):
        yield from (_route(statement, several[1], path) for path in STRING.findall(several[2]))
    for found in _REGISTRATION.finditer(code):
        inside, chained = bracketed(code, code.index("(", found.start()))
        if found["verb"].lower() in VERBS.split("|"):
            # With no handler, or with data, it is a client's request.
            is_request = ("," not in inside and code[-1] != '"') or re.match(
                r'"[^"]*",(?:\{|data\b|body\b|payload\b)', inside
            )
            methods = [] if is_request else [found["verb"]]
        else:
            listed = _METHODS.findall(STRING.sub("", inside) + chained.partition(".route(")[0][:200])
            methods = [found["method"].strip()] if found["method"] else listed or [_ANY_METHOD]
        for method in methods:
            yield _route(statement, method, found["path"])


def _route(statement: Statement, method: str, path: str) -> Declaration:
    route = declared(statement, "value", route_name(path), surface="route", wire=method.upper())
    route.deprecated = route.deprecated or bool(statement.target and "eprecat" in statement.target.notes)
    return route


def route_name(path: str) -> str:
    """A placeholder's name is the server's own business."""
    return "/" + _PLACEHOLDER.sub("{}", path).strip("/^$")
