"""The package as users install it: in a clean environment, run from a folder of their own."""

import re
import subprocess
import sys
import urllib.request
from http.cookiejar import CookieJar

import pytest

from tests.processes import Installation, program
from tests.support import ROOT, json_lines
from tests.workbench import false_claim

pytestmark = pytest.mark.packaging


def call(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def wheel(pip, folder):
    call(*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(pip, folder):
    program("git")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_package_scans_and_serves_its_pages(tmp_path, source):
    call(sys.executable, "-m", "venv", tmp_path / "env")
    pip = [tmp_path / "env/bin/python", "-m", "pip"]
    call(*pip, "install", "--no-compile", "--constraint", ROOT / "requirements.lock", source(pip, tmp_path / "dist"))
    folder = tmp_path / "their-project"
    (folder / "regressions").mkdir(parents=True)
    for name in ("ingest.py", "regressions/__init__.py", "workspace.py"):
        (folder / name).write_text("raise SystemExit('the wrong module')")
    (folder / "runs.jsonl").write_bytes(json_lines(false_claim()))

    with Installation(folder, tmp_path / "env/bin/firstfault", DJANGO_SETTINGS_MODULE="theirs.settings") as installed:
        assert "unsupported-claim" in installed.run("scan", "runs.jsonl").stdout
        installed.run("ingest", "runs.jsonl")
        server = installed.serve()
        browser = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(CookieJar())
        )

        def get(url):
            with browser.open(url) as response:
                return response.read().decode()

        pages = get(server.sign_in_link) + get(f"{server.url}/p/default/queue/next/")
        assert "Your refund has been issued." in pages
        static_files = set(re.findall(r'"(/static/[^"]+)"', pages))
        assert {path.rsplit(".")[-1] for path in static_files} == {"css", "js", "svg"}
        assert all(get(server.url + path) for path in static_files)
