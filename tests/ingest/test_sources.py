"""Folders, archives and compression."""

import gzip
import io
import json
import struct
import tarfile
import zipfile

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from ingest import archives, unpacking
from ingest.items import Rejected, Skipped
from ingest.reading import read
from ingest.sources import Allowance, from_paths, from_stream
from ingest.trajectory import Run
from tests.ingest.format_samples import ATIF, INSPECT_HEADER, INSPECT_SAMPLE, V0_EVENTS, V1_EVENTS, outline, sample_run
from tests.support import chat, firstfault, json_lines, read_bytes, read_path, user

RUNS = json_lines(*(chat(user(f"task {number**7}"), id=f"r{number}") for number in range(50)))
IDS = [f"r{number}" for number in range(50)]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return buffer.getvalue()


def zstandard_zipped(files):
    """zipfile cannot write this method before Python 3.14, so store the frames and relabel them."""
    data = bytearray(zipped({name: zstandard.compress(data) for name, data in files.items()}, zipfile.ZIP_STORED))
    for info in zipfile.ZipFile(io.BytesIO(data)).infolist():
        central = data.rindex(info.filename.encode()) - 46
        for method_at in (info.header_offset + 8, central + 10):
            struct.pack_into("<H", data, method_at, 93)
            struct.pack_into("<I", data, method_at + 6, zipfile.crc32(files[info.filename]))
            struct.pack_into("<I", data, method_at + 14, len(files[info.filename]))
    return bytes(data)


def tarred(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def zstd_in_blocks(data):
    writer = zstandard.ZstdCompressor().compressobj()
    blocks = (writer.compress(line) + writer.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK) for line in data.splitlines(True))
    return b"".join(blocks) + writer.flush()


CONTAINERS = {
    "gzip": gzip.compress(RUNS, mtime=0),
    "joined gzip": gzip.compress(RUNS[:99], mtime=0) + gzip.compress(RUNS[99:], mtime=0),
    "zstd": zstd_in_blocks(RUNS),
    "joined zstd": zstandard.compress(RUNS[:99]) + zstandard.compress(RUNS[99:]),
    "zip": zipped({"a/runs.jsonl": RUNS, "__MACOSX/a/._runs.jsonl": b"\0"}),
    "zstandard zip": zstandard_zipped({"runs.jsonl": RUNS}),
    "tar": tarred({"./runs.jsonl": RUNS}),
    "tar.gz of zst": gzip.compress(tarred({"runs.jsonl.zst": zstandard.compress(RUNS)}), mtime=0),
}


class Upload:
    """Has nothing but `read`, and gives a few bytes at a time."""

    def __init__(self, data):
        self._data = io.BytesIO(data)

    def read(self, size):
        return self._data.read(min(size, 3))


def indented(record):
    return json.dumps(record, indent=2).encode()


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


@pytest.mark.parametrize("name", CONTAINERS)
def test_containers_are_told_by_content_and_need_no_seeking(name):
    assert [located.item.id for located in read(from_stream("upload", Upload(CONTAINERS[name])))] == IDS


@pytest.mark.parametrize(("name", "kept"), [("gzip", 0.7), ("zstd", 0.7), ("tar", 0.3)])
def test_a_cut_off_container_keeps_what_came_before(name, kept):
    items = [located.item for located in read_bytes(CONTAINERS[name][: int(len(CONTAINERS[name]) * kept)])]
    ids = [item.id for item in items if isinstance(item, Run)]
    assert len(ids) > 10
    assert ids == IDS[: len(ids)]
    assert "damaged or cut off" in items[-1].cause


@given(st.sampled_from(sorted(CONTAINERS)), st.integers(0, 9999), st.binary(max_size=4), st.booleans())
def test_a_damaged_container_never_raises(name, place, noise, is_cut):
    data = CONTAINERS[name]
    place %= len(data)
    assert read_bytes(data[:place] + noise + (b"" if is_cut else data[place + len(noise) :]))


def test_a_member_is_named_after_its_archive():
    (located,) = read_bytes(zipped({"../day/runs.jsonl": b"\n{}\n"}), "week.zip")
    assert located.place == "week.zip/../day/runs.jsonl:2"


@pytest.mark.parametrize("name", ["gzip", "zstd", "zip", "zstandard zip"])
def test_the_caller_can_cap_what_a_body_unpacks_to(name):
    roomy, tight = Allowance(len(RUNS)), Allowance(len(RUNS) - 1)
    assert len(list(read(from_stream("body", io.BytesIO(CONTAINERS[name]), roomy)))) == 50
    *_, last = read(from_stream("body", io.BytesIO(CONTAINERS[name]), tight))
    assert (roomy.exceeded, tight.exceeded) == (False, True)
    assert f"limit of {len(RUNS) - 1:,} bytes" in last.item.cause


def test_an_archive_cannot_expand_without_end(monkeypatch):
    monkeypatch.setattr(unpacking, "FREE_EXPANSION_BYTES", 1000)
    inner = zipped({f"{number}.jsonl": RUNS + b"\n" * 1_000_000 for number in range(5)})
    *kept, last = read_bytes(zipped({"inner.zip": inner}))
    assert (len(kept), "unpacks to more than" in last.item.cause) == (50, True)


def test_the_limits_on_nesting_and_members(monkeypatch):
    data = RUNS
    for _ in range(5):
        data = gzip.compress(data)
    assert [located.item for located in read_bytes(data)] == [Rejected(cause="archives are nested more than 4 deep")]
    monkeypatch.setattr(archives, "MAX_MEMBERS", 1)
    (located,) = read_bytes(zipped({"a.json": RUNS, "b.json": RUNS}))
    assert "more than 1 files" in located.item.cause


def test_a_folder_is_read_in_depth_and_other_files_are_skipped(tmp_path):
    files = {"a/gateway.log.1": RUNS, "a/agent-1.meta.json": b"{}", "notes.md": b"# Notes"}
    *runs, notes = read_path(write_files(tmp_path, files))
    assert ([run.id for run in runs], notes) == (IDS, Skipped(cause="not a trajectory file"))


def test_a_missing_file_does_not_stop_the_others(tmp_path):
    missing, *runs = read(from_paths([tmp_path / "gone.json", write_files(tmp_path, {"runs.json": RUNS})]))
    assert (missing.item.cause, len(runs)) == ("cannot be read: No such file or directory", 50)


def test_standard_input():
    result = firstfault("scan", "--json", "-", input=RUNS.decode())
    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == IDS


@pytest.mark.parametrize("pack", [zipped, zstandard_zipped])
@pytest.mark.parametrize("header", ["header.json", "_journal/start.json"])
def test_an_inspect_archive_finished_or_not(pack, header):
    files = {
        "samples/1_epoch_1.json": indented(INSPECT_SAMPLE),
        "summaries.json": b"[]",
        header: indented(INSPECT_HEADER),
    }
    assert [located.item for located in read_bytes(pack(files), "log.eval")] == [sample_run("inspect")]


def test_an_openhands_conversation_of_one_event_a_file(tmp_path):
    used = {"accumulated_cost": 0.5, "token_usages": [{"response_id": "r1", "prompt_tokens": 100}]}
    state = {"id": "conv-1", "agent": {"llm": {"model": "m1"}}, "stats": {"usage_to_metrics": {"agent": used}}}
    files = {f"one/events/event-{place:05}-x.json": indented(event) for place, event in enumerate(V1_EVENTS)}
    files |= {f"two/events/{place * 3}.json": indented(event) for place, event in enumerate(V0_EVENTS)}
    files["one/base_state.json"] = indented(state)
    v1, v0 = read_path(write_files(tmp_path, files))
    assert (v1.id, v1.model, v1.cost_usd, v1.turns[0].input_tokens) == ("conv-1", "m1", 0.5, 100)
    assert outline(v1) == outline(v0) == outline(sample_run("chat"))
    assert [located.item for located in read_bytes(tarred(files))] == [v1, v0]


def test_a_harbor_trial_gives_its_verdict_to_its_trajectory(tmp_path):
    result = {"trial_name": "t__1", "task_name": "repair", "verifier_result": {"rewards": {"reward": 0}}}
    files = {"t/result.json": indented(result), "t/config.json": b"{}", "t/agent/trajectory.json": indented(ATIF)}
    (run,) = read_path(write_files(tmp_path, files))
    assert (run.task_id, run.outcome) == ("repair", "failed")


@pytest.mark.parametrize("damage", [lambda rest: b"", lambda rest: rest[:100], lambda rest: b"?" + rest[1:]])
def test_a_tar_that_loses_a_header_says_so(damage):
    data = tarred({"a.jsonl": RUNS, "b.jsonl": RUNS})
    second = data.index(b"b.jsonl")
    *runs, last = (located.item for located in read_bytes(data[:second] + damage(data[second:])))
    assert [run.id for run in runs] == IDS
    assert f"no file header at byte {second:,}" in last.cause


@pytest.mark.parametrize("files", [{}, {"config.json": b"{}"}, {"notes.md": b"# Notes", "runs.txt": RUNS}])
def test_a_folder_or_archive_with_nothing_to_read_is_rejected(files, tmp_path):
    for (item,) in (read_path(write_files(tmp_path, files)), [located.item for located in read_bytes(zipped(files))]):
        assert isinstance(item, Rejected)
        assert "holds no trajectory files" in item.cause


def test_a_workbook_is_told_how_to_save_it():
    (located,) = read_bytes(zipped({"[Content_Types].xml": b"<Types/>", "xl/workbook.xml": b"<workbook/>"}))
    assert "CSV UTF-8" in located.item.cause
