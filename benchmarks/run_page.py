"""How soon a run page can be used, in Chromium against the real server.

Run it with `python -m benchmarks.run_page`. It exits with 1 when a median misses its target.
"""

import base64
import json
import random
import statistics
import struct
import sys
import tempfile
import time
import zlib
from pathlib import Path

from playwright.sync_api import Page

from tests.processes import Installation, http, launch_chromium, signed_in
from tests.support import bash, calls, chat, json_lines, says, user

LONG_RUN_STEPS = 10_000
IMAGE_BYTES = 5 * 2**20
ORDINARY_STEPS = 60
PRECEDENTS = 500
REPEATS = 3
REVIEWS = 20
# Even the quickest reviewer looks at a run for this long.
GLANCE_MS = 600
USABLE_MS, NEXT_MS = 1000, 100
# From the start of the navigation until the page's scripts have selected the step.
UNTIL_USABLE = "performance.getEntriesByType('navigation')[0].domContentLoadedEventEnd"
UNTIL_LOADED = "performance.getEntriesByType('resource').find(entry => entry.name.includes('/images/')).responseEnd"


def coding_run(run_id: str, steps: int) -> dict:
    """Reads, edits and test runs with their thoughts, ending in a claim that nothing backs."""
    parts = [user(f"Fix the totals in {run_id}.")]
    for number in range((steps - 2) // 4):
        path = f"shop/part_{number % 50}.py"
        source = "\n".join(f"def total_{number}_{line}(cart):\n    return sum(cart) + {line}" for line in range(12))
        parts += [
            says(f"I will read `{path}` and correct the sum."),
            bash(f"cat {path}", source),
            calls("Edit", {"file_path": path, "old_string": "sum(cart) + 3", "new_string": "sum(cart)"}, "Updated."),
            bash(f"pytest -q tests/test_{number}.py", f"FAILED tests/test_{number}.py::test_total\n1 failed, 7 passed"),
        ]
    parts += [says("Nearly there.")] * (steps - 1 - len(parts))
    return chat(*parts, says("All tests pass."), id=run_id)


def photo_run(run_id: str) -> dict:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    side, noise = int((IMAGE_BYTES / 3) ** 0.5), random.Random(run_id)
    rows = b"".join(b"\0" + noise.randbytes(side * 3) for _ in range(side))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    png = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows, 0)) + chunk(b"IEND", b"")
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{base64.b64encode(png).decode()}"}}
    return chat(user([{"type": "text", "text": "What is this?"}, image]), says("A cat."), id=run_id)


def open_run(page: Page, address: str, moment: str = UNTIL_USABLE) -> float:
    page.goto(address, wait_until="networkidle")
    return page.evaluate(moment)


def confirm_and_open_next(page: Page) -> float:
    page.wait_for_timeout(GLANCE_MS)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.locator(".step[aria-current]").wait_for()
    return page.evaluate(UNTIL_USABLE)


def jump(page: Page, step: int) -> float:
    started = time.perf_counter()
    page.evaluate(f"select({step}, 'center')")
    page.locator(f"#step-{step}[aria-current]").wait_for()
    return (time.perf_counter() - started) * 1000


def measure(installed: Installation, page: Page, url: str) -> list[tuple[str, list[float], int]]:
    def address(run_id: str) -> str:
        _, body = http(f"{url}/api/runs/?q={run_id}", Authorization=f"Bearer {token}")
        return url + json.loads(body)["results"][0]["url"]

    token = installed.token()
    photos = [open_run(page, address(f"photo-{number}"), UNTIL_LOADED) for number in range(REPEATS)]
    first = [open_run(page, address(f"long-{number}")) for number in range(REPEATS)]
    again = [open_run(page, page.url) for _ in range(REPEATS)]
    jumps = [jump(page, step) for step in (2000, 4000, 6000)]
    page.goto(f"{url}/p/default/queue/next/?q=ordinary")
    following = [confirm_and_open_next(page) for _ in range(REVIEWS)]
    return [
        (f"{LONG_RUN_STEPS:,} steps, first view", first, USABLE_MS),
        (f"{LONG_RUN_STEPS:,} steps, again", again, USABLE_MS),
        (f"{LONG_RUN_STEPS:,} steps, jump to a step", jumps, USABLE_MS),
        ("5 MB image, with the image", photos, USABLE_MS),
        (f"confirm, and open the next run of {ORDINARY_STEPS} steps", following, NEXT_MS),
    ]


def main() -> int:
    earlier = [coding_run(f"earlier-{number}", 10) for number in range(PRECEDENTS)]
    runs = [coding_run(f"ordinary-{number}", ORDINARY_STEPS) for number in range(REVIEWS + 1)]
    for number in range(REPEATS):
        runs += [coding_run(f"long-{number}", LONG_RUN_STEPS), photo_run(f"photo-{number}")]
    labels = [{"run": run["id"], "step": 10, "category": "verification-hack"} for run in earlier]
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as installed, launch_chromium() as browser:
        installed.run("ingest", "-", input=json_lines(*earlier).decode())
        installed.run("labels", "import", "-", input=json_lines(*labels).decode())
        # Now, so that the nightly job neither runs during the measurement nor folds the queue into one cluster.
        installed.run("cluster")
        installed.run("ingest", "-", input=json_lines(*runs).decode())
        server = installed.serve()
        with signed_in(browser, server.sign_in_link, viewport={"width": 1280, "height": 720}) as page:
            results = measure(installed, page, server.url)
    print(f"{'milliseconds':<46}{'median':>8}{'worst':>8}{'target':>8}")
    for name, times, target in results:
        print(f"{name:<46}{statistics.median(times):>8.0f}{max(times):>8.0f}{target:>8}")
    return int(any(statistics.median(times) > target for _, times, target in results))


if __name__ == "__main__":
    sys.exit(main())
