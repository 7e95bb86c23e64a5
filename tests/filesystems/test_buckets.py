"""Results in buckets, where there is no rename and no lock."""

import io
import itertools
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import polars as pl
import pytest

import fastlift
from fastlift.filesystems.buckets import Bucket
from tests import servers
from tests.helpers import assert_same, cli, scored_rows

pytestmark = pytest.mark.slow

ROWS = scored_rows(3000)
OLD = fastlift.run(ROWS, by="region")
NEW = fastlift.run(scored_rows(400), bins=4)


@pytest.fixture(scope="module", params=["s3", "gcs", "azure"])
def server(request, s3_server):
    if request.param == "s3":
        yield s3_server
    elif request.param == "gcs":
        yield servers.as_gcs(s3_server)
    elif program := shutil.which("azurite-blob"):
        with servers.azurite(program) as server:
            yield server
    else:
        pytest.skip("Azurite is not on the PATH")


@pytest.fixture
def url(server, monkeypatch, request):
    server.point_at(monkeypatch)
    return f"{server.url}/{server.url[:2]}-{request.node.originalname}"


def assert_one_whole_run(folder):
    """Assert that the folder holds OLD or NEW, and return its number of groups, which tells them apart."""
    loaded = fastlift.load(folder)
    assert_same(loaded, OLD if loaded.record.options.by else NEW)
    return loaded.groups


def test_a_nightly_job_keeps_nothing_local(server, url, in_tmp):
    content = io.BytesIO()
    ROWS.write_parquet(content)
    server.put(f"{url.rpartition('/')[2]}/rows.parquet", content.getvalue())
    rows = f"{url}/rows.parquet"
    cli("run", rows, "--by", "region", "--out", f"{url}/base")
    for day in ("2025-01-01", "2025-01-02"):
        cli("check", rows, "--baseline", f"{url}/base", "--as-of", day, "--out", f"{url}/nights/{day}")
    assert "report.html" in cli("report", f"{url}/base").stdout
    assert "2 checks" in cli("trend", f"{url}/nights", "--out", f"{url}/trend").stdout
    cli("select", rows, "--top", "10%", "--cutoffs-from", f"{url}/base", "--out", f"{url}/top.parquet")
    assert fastlift.select(f"{url}/top.parquet", top="100%")["score"].equals(fastlift.select(ROWS, top="10%")["score"])
    assert_same(fastlift.load(f"{url}/base"), OLD)
    assert not list(in_tmp.iterdir())


def test_killed_before_every_request(url, monkeypatch):
    class Killed(BaseException):
        pass

    def until_killed(request):
        def request_or_die(*arguments):
            if next(requests_left) <= 0:
                raise Killed
            return request(*arguments)

        return request_or_die

    monkeypatch.setattr(Bucket, "write", until_killed(Bucket.write))
    monkeypatch.setattr(Bucket, "remove", until_killed(Bucket.remove))
    group_counts = set()
    for step in range(12):
        requests_left = itertools.repeat(1)
        OLD.save(url)
        assert assert_one_whole_run(url) == OLD.groups
        requests_left = itertools.count(step, -1)
        with suppress(Killed):
            NEW.save(url)
        group_counts.add(assert_one_whole_run(url))
    assert group_counts == {OLD.groups, NEW.groups}


def test_two_writers(url):
    def save_and_load(result):
        for _ in range(3):
            result.save(url)
            assert_one_whole_run(url)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(save_and_load, [OLD, NEW]))
    assert_one_whole_run(url)


def test_an_unwritable_out_is_found_before_the_scan(server, url, in_tmp):
    pl.DataFrame({"score": ["never read"]}).write_csv("rows.csv")
    assert "absent" in cli("run", "rows.csv", "--out", server.url.replace("bucket", "absent/out"), code=2).stderr
