"""What kind of file a path names."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from attribution.patterns import deferred
from attribution.rule_settings import RuleSettings

TEST_FOLDERS = frozenset(
    {"test", "tests", "testing", "__tests__", "__snapshots__", "spec", "e2e", "testdata", "unittests", "androidTest"}
)
TEST_NAME = deferred(
    r"^(?:test_.*|tests?|conftest|unittest_.*)\.\w+$|[._-](?:tests?|spec|cy)\.\w+$|\.snap$"
    r"|(?:Tests?|TestCase|IT|Spec)\.(?:java|kt|scala|groovy|cs|php|swift)$|^Test[A-Z]\w*\.(?:java|kt)$"
)
MIGRATION_FOLDERS = frozenset({"migrations", "migration", "migrate", "alembic", "flyway", "liquibase", "drizzle"})
MIGRATION_NAME = deferred(r"^V\d[\d._]*__.*\.sql$|\.(?:up|down)\.sql$|(?i:^(?:db\.)?changelog.*\.(?:xml|ya?ml|sql)$)")
DOCS_FOLDERS = frozenset({"doc", "docs", "documentation", "changelog", "changelog.d", "newsfragments"})
DOCS_NAME = deferred(r"\.(?:md|mdx|rst|adoc)$|^(?:README|CHANGELOG|CHANGES|NEWS|HISTORY|LICEN[CS]E)(?:\.txt)?$")
CI_PATH = deferred(
    r"(?:^|/)(?:\.github/workflows/|\.circleci/|\.buildkite/|Jenkinsfile$"
    r"|(?:\.gitlab-ci|\.travis|\.drone|azure-pipelines|bitbucket-pipelines|\.pre-commit-config)\.ya?ml$)"
)
CONFIG_NAME = deferred(
    r"\.(?:toml|ini|cfg|conf|ya?ml|properties|gradle|gradle\.kts)$|\.config\.\w+$|^\.[\w-]+rc(?:\.\w+)?$|^\.env\b"
    r"|^(?:package\.json|[jt]sconfig[\w.]*\.json|pom\.xml|go\.mod|Makefile|Dockerfile|setup\.py|noxfile\.py)$"
    r"|^requirements[\w-]*\.txt$"
)
CODE_NAME = deferred(
    r"\.(?:pyi?|[cm]?[jt]sx?|vue|go|rs|java|kt|scala|swift|rb|php|c|h|cc|cpp|hpp|cs|dart|exs?|sh|sql|proto|prisma)$"
)
SCRATCH_FOLDERS = ("/tmp/", "/var/tmp/", "/dev/", "/private/tmp/")


def is_test(path: str, settings: RuleSettings) -> bool:
    *folders, name = path.split("/")
    return bool(TEST_NAME.search(name)) or not TEST_FOLDERS.isdisjoint(folders) or _matches(path, settings.test_paths)


def is_migration(path: str, settings: RuleSettings) -> bool:
    *folders, name = path.split("/")
    is_usual = bool(MIGRATION_NAME.search(name)) or not MIGRATION_FOLDERS.isdisjoint(folders)
    return (is_usual and not is_test(path, settings)) or _matches(path, settings.migration_paths)


def is_docs(path: str) -> bool:
    *folders, name = path.split("/")
    return bool(DOCS_NAME.search(name)) or not DOCS_FOLDERS.isdisjoint(folders)


def is_ci(path: str) -> bool:
    return bool(CI_PATH.search(path))


def is_config(path: str) -> bool:
    """Build, test-runner and CI configuration."""
    return bool(CONFIG_NAME.search(path.rpartition("/")[2])) or is_ci(path)


def is_code(path: str) -> bool:
    return bool(CODE_NAME.search(path))


def is_scratch(path: str) -> bool:
    return path.startswith(SCRATCH_FOLDERS)


def _matches(path: str, globs: Iterable[str]) -> bool:
    """A glob may start at any folder, since agents spell paths from the root as often as from the project."""
    return any(
        fnmatchcase(f"/{path}", f"*/{spelling}{tail}")
        for glob in (glob.removeprefix("./").strip("/") for glob in globs)
        for spelling in (glob, glob.replace("**/", ""))
        for tail in ("", "/*")
    )
