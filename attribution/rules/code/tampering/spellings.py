"""Other frameworks' assertions, respelled as the calls and chains that `assertions` reads."""

from attribution.patterns import deferred
from attribution.rules.code.outline import Language

# The rest of a call that has no brackets, without a `do` that opens a block.
_ARGUMENTS = r"(?: |(?=[^\w(.?]))(.+?)(?: ?do)?$"
_RESPELLINGS: dict[Language, tuple[tuple[str, str], ...]] = {
    "ruby-like": (
        # RSpec
        (r"^is_expected\b", "expect(subject)"),
        (r"^expect\{(.*?)\}\.", r"expect(\1)."),
        (r"\.(?:not_to|to_not) ", ".not.to "),
        (r"\.to be ?([<>]=?)(.+)", r".to satisfy(\1\2)"),
        (rf"\.to (\w+)\b{_ARGUMENTS}", r".to \1(\2)"),
        (r"\.to (?=\w)", ".to."),
        # Minitest and ExUnit
        (rf"^((?:assert|refute)_\w+)\b{_ARGUMENTS}", r"\1(\2)"),
        (r"^refute_", "assert_not_"),
        (r"^refute\b ?(.+)", r"assert_false(\1)"),
    ),
    "c-like": (
        # GoogleTest, Catch2 and doctest
        (r"^(?:EXPECT|ASSERT|REQUIRE|CHECK)_([A-Z_]+)\(", r"assert_\1("),
        (r"^(?:REQUIRE|CHECK|BOOST_CHECK|BOOST_TEST|#expect|XCTAssert)\(", "assert_true("),
        # XCTest
        (r"^XCTAssert", "assert"),
        (r"^XCTFail\(|^Assert\.Fail\(|^\$this->fail\(", "fail("),
        # NUnit, FluentAssertions and Shouldly
        (r"^Assert\.That\((.+),Is\.(.+)\)$", r"expect(\1).\2"),
        (r"^(.+?)\.Should(?:\(\)\.)?(?=[A-Z])", r"expect(\1)."),
        # Kotest and ScalaTest
        (r"^(.+?) ?\b(?:should|must)([A-Z]\w*)\b ?([^{]+)$", r"expect(\1).\2(\3)"),
        (r"^(.+?) ?\b(?:should|must) (be|equal|contain)\((.*)\)$", r"expect(\1).to_\2(\3)"),
        # Pest
        (r"\)->(?=not->|to[A-Z])(not)?(?:->)?", r").\1."),
        (r"\)\.\.to", ").to"),
        # Dart, where a matcher or a plain value is the second argument
        (
            r"^expect\((.+),(is[A-Z]\w*|equals|contains|greaterThan|lessThan|hasLength|closeTo)\b(.*)\)$",
            r"expect(\1).\2\3",
        ),
        (r"^expect\((?!.*\)\.\w+(?:\(.*\))?$)(.+,.+)\)$", r"assert_equal(\1)"),
    ),
}
_PATTERNS = {language: [(deferred(old), new) for old, new in pairs] for language, pairs in _RESPELLINGS.items()}
LONGEST_RESPELLED = 400


def respelled(code: str, language: Language | None) -> str:
    if language in _PATTERNS and len(code) <= LONGEST_RESPELLED:
        for pattern, spelling in _PATTERNS[language]:
            code = pattern.sub(spelling, code, count=1)
    return code
