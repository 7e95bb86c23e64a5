"""A save replaces earlier results whole or not at all."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import fastlift
from fastlift import FastliftError
from fastlift.filesystems.folders import open_folder
from fastlift.saving.commit import write_results
from fastlift.saving.formats import manifest_of
from tests.helpers import FASTLIFT, assert_same, scored_rows

OLD = fastlift.run(scored_rows(300), by="region")
NEW = fastlift.run(scored_rows(400), bins=4)

# Saves "new" over copies of "old". Each save gets the signal one file operation later, until one is left to finish.
INTERRUPTED_SAVES = """
import itertools, os, shutil, sys, fastlift
from fastlift.saving.commit import read_results, write_results
from fastlift.filesystems.folders import open_folder
new = read_results(open_folder("new"), os.listdir("new"))
sent = int(sys.argv[1])
for step in itertools.count():
    shutil.copytree("old", f"out{step:03}")
    if not os.fork():
        left = itertools.count(step, -1)
        watched = ("open", "os.rename", "os.remove", "os.rmdir", "os.mkdir")
        sys.addaudithook(lambda event, _: event in watched and not next(left) and os.kill(os.getpid(), sent))
        try:
            write_results(open_folder(f"out{step:03}"), new.manifest, new.files)
        except KeyboardInterrupt:
            os._exit(1)
        os._exit(0)
    if not os.wait()[1]:
        break
"""


def hidden_files(folder):
    return [name for name in os.listdir(folder) if name.startswith(".")]


def test_stale_files_go_and_the_users_stay(tmp_path):
    OLD.save(tmp_path, report="svg")
    (tmp_path / "mine.txt").write_text("mine")
    (tmp_path / "lift.svg").write_text("edited")
    written = NEW.save(tmp_path)
    assert set(os.listdir(tmp_path)) == {"mine.txt", "lift.svg", *(path.name for path in written)}


@pytest.mark.parametrize("name", ["gains.parquet", "run.json", "lift.vl.json"])
def test_a_file_of_the_users_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(FastliftError, match="not written by fastlift"):
        NEW.save(tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "{}"}


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_interrupted_at_every_step(in_tmp, sent):
    OLD.save("old")
    NEW.save("new")
    (in_tmp / "old/mine.txt").write_text("mine")
    subprocess.run([sys.executable, "-c", INTERRUPTED_SAVES, str(sent.value)], check=True)
    group_counts = set()
    for folder in sorted(in_tmp.glob("out*")):
        loaded = fastlift.load(folder)
        group_counts.add(loaded.groups)
        assert_same(loaded, OLD if loaded.groups == OLD.groups else NEW)
        assert sent == signal.SIGKILL or not hidden_files(folder)
        write_results(open_folder(folder), manifest_of(NEW.record), {})
        assert sorted(os.listdir(folder)) == ["mine.txt", "run.json"]
    assert group_counts == {OLD.groups, NEW.groups}


def test_a_full_disk(in_tmp):
    import resource

    OLD.save("out")
    scored_rows(400).write_parquet("rows.parquet")
    command = [sys.executable, "-B", "-m", "fastlift", "run", "rows.parquet", "--out", "out", "--bins", "200"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (20_000, 20_000))
        assert process.stderr.read().startswith("Could not finish")
    assert process.returncode == 1
    assert_same(fastlift.load("out"), OLD)
    assert not hidden_files("out")


def test_writers_and_readers_at_once(tmp_path):
    def save_and_load(result):
        for _ in range(8):
            result.save(tmp_path)
            loaded = fastlift.load(tmp_path)
            assert_same(loaded, OLD if loaded.record.options.by else NEW)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save_and_load, [OLD, NEW] * 2))
    assert not hidden_files(tmp_path)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_temporary_file(in_tmp, sent):
    environment = os.environ | {"TMPDIR": str(in_tmp)}
    with subprocess.Popen(
        [*FASTLIFT, "run", "-"], stdin=subprocess.PIPE, stderr=subprocess.PIPE, env=environment
    ) as job:
        job.stdin.write(b"score,label\n" + b"0.5,1\n" * 200_000)  # more than a pipe holds, so it is reading
        job.send_signal(sent)
        assert b"Traceback" not in job.communicate()[1]
    assert job.returncode == 128 + sent
    assert not os.listdir()


def test_a_changed_table_is_noticed(tmp_path):
    OLD.save(tmp_path)
    NEW.gains.write_parquet(tmp_path / "gains.parquet")
    with pytest.raises(FastliftError, match="has changed since"):
        fastlift.load(tmp_path)
