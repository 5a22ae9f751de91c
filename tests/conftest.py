import shutil

import pytest
from django.core.cache import cache
from hypothesis import HealthCheck, settings

from tests.processes import Installation, Postgres, Redis, launch_chromium

settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"db", "transactional_db"} & set(item.fixturenames) or item.get_closest_marker("django_db"):
            item.add_marker(pytest.mark.database)


@pytest.fixture
def bench(db):
    """A project in the test database, with its admin signed in."""
    from tests.workbench import Workbench

    cache.clear()
    return Workbench("shop")


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("migrated")) as installed:
        installed.run("status")
    return installed.home


@pytest.fixture
def installation(tmp_path, migrated_home):
    """The installed command with a home of its own, on SQLite."""
    with Installation(tmp_path) as installed:
        shutil.copytree(migrated_home, installed.home)
        yield installed


@pytest.fixture
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def redis(tmp_path):
    with Redis(tmp_path) as server:
        yield server


@pytest.fixture
def team(tmp_path, postgres, redis):
    """The installed command on a PostgreSQL and a Redis that the test has to itself."""
    with Installation(tmp_path, DATABASE_URL=postgres.url, REDIS_URL=redis.url) as installed:
        yield installed


@pytest.fixture
def chromium():
    with launch_chromium() as browser:
        yield browser
