"""Real processes for tests: the installed command, PostgreSQL, Redis and Chromium, all on loopback."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support import FIRSTFAULT, ROOT

NOT_INHERITED = ("DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE")
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def program(name, *more_places):
    """A missing program skips the test, except in CI, where it fails."""
    path = os.pathsep.join([os.environ["PATH"], *map(str, more_places)])
    if not (found := shutil.which(name, path=path)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(handler, kind=ThreadingHTTPServer):
    """A mock on loopback, with its `url`."""

    class Quiet(handler):
        def log_message(self, *_):
            pass

    with kind(("127.0.0.1", 0), Quiet) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=[0.005])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def install_rule(site, name, source):
    """As pip would into `site`. `source` defines `RULE`."""
    (info := site / "ours-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: ours\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[firstfault.rules]\n{name} = ours:RULE\n")
    (site / "ours.py").write_text(source)


def http(url, body=None, method=None, **headers):
    """(status, body), whatever the status."""
    request = urllib.request.Request(
        url, body, {name.replace("_", "-"): value for name, value in headers.items()}, method=method
    )
    try:
        with _DIRECT.open(request, timeout=120) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read()


class Process:
    def __init__(self, command, log, **options):
        self.log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, **options
            )

    @property
    def output(self):
        return self.log.read_text()

    def kill(self):
        """SIGKILL, to its children too."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Installation(ExitStack):
    def __init__(self, folder, command=FIRSTFAULT, **variables):
        super().__init__()
        self.folder, self.command, self.home = folder, str(command), folder / "home"
        inherited = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
        self.env = inherited | {"FIRSTFAULT_HOME": str(self.home)} | variables
        self._started = 0

    def run(self, *arguments, expect=0, **options):
        command = [self.command, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=180, **options
        )
        assert done.returncode == expect, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return [json.loads(line) for line in self.run(*arguments, "--json", **options).stdout.splitlines()]

    def manage(self, *arguments):
        command = [sys.executable, "manage.py", *arguments]
        done = subprocess.run(command, env=self.env, cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(self, *arguments):
        self._started += 1
        log = self.folder / f"{arguments[0]}-{self._started}.log"
        process = Process([self.command, *map(str, arguments)], log, env=self.env, cwd=self.folder)
        self.callback(process.kill)
        return process

    def serve(self, port=0):
        """A running server, with its `url` and its `sign_in_link`."""
        server = self.start("serve", "--port", port)

        def link():
            assert server.process.poll() is None, server.output
            return re.search(r"(http://\S+?)/sign-in/\S+", server.output)

        server.sign_in_link, server.url = wait_for(link, "the server").group(0, 1)
        return server

    def token(self, *scopes, project="default"):
        return self.run(
            "token", "create", "--project", project, *(f"--scope={scope}" for scope in scopes)
        ).stdout.strip()


class Postgres(ExitStack):
    def __enter__(self):
        self.bin = Path(program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin")))).resolve().parent
        self.folder, self.port = Path(self.enter_context(tempfile.TemporaryDirectory())), free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._call("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()
        self.callback(self.stop)
        return self

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._call("pg_ctl", "start", "--wait", "--log", self.folder / "log", "--options", options)

    def stop(self):
        if (self.folder / "data" / "postmaster.pid").exists():
            self._call("pg_ctl", "stop", "--wait", "--mode=immediate")

    def _call(self, name, *arguments):
        command = [self.bin / name, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)


class Redis(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        self.callback(self.stop)
        return self

    def start(self):
        command = [program("redis-server"), "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.server = Process(command, self.folder / "redis.log", cwd=self.folder)
        wait_for(lambda: is_listening(self.port), "Redis")

    def stop(self):
        self.server.kill()


@contextmanager
def launch_chromium():
    from playwright.sync_api import expect, sync_playwright

    path = program(os.environ.get("CHROMIUM", "chromium"))
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        yield browser
        browser.close()


@contextmanager
def signed_in(browser, link, **options):
    """A page behind the link. A script error, or anything that the content security policy blocks, fails the test."""
    page = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options}).new_page()
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.goto(link)
    yield page
    assert not problems
