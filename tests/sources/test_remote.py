"""S3 and HTTP, against servers on loopback."""

import json
import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pyarrow.parquet as pq
import pytest

import fastlift
from tests.helpers import assert_same, cli, scored_rows
from tests.servers import SECRET

pytestmark = pytest.mark.slow

ROWS = scored_rows(600, regions=("01", "1", "a b"))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    ROWS.write_parquet(folder / "scores.parquet")
    ROWS.write_csv(folder / "scores.csv")
    pq.write_to_dataset(ROWS.to_arrow(), folder / "table", partition_cols=["region"])
    ROWS.write_delta(folder / "delta")
    ROWS.write_delta(folder / "delta", mode="overwrite")
    ROWS.write_delta(folder / "parted", delta_write_options={"partition_by": ["region"]})
    for name in ("iceberg/data", "iceberg/metadata", "databricks"):
        (folder / name).mkdir(parents=True)
    (folder / "iceberg/metadata/v1.metadata.json").write_text("{}")
    for name in ("iceberg/data/0", "databricks/part-0-tid-1-a", "databricks/part-0-tid-2-b"):
        ROWS.write_parquet(folder / f"{name}.parquet")
    (folder / "databricks/_committed_1").write_text(json.dumps({"added": ["part-0-tid-1-a.parquet"], "removed": []}))
    (folder / "databricks/_started_2").touch()
    (folder / "table/_SUCCESS").write_text("x")
    return folder


@pytest.fixture(scope="module")
def s3(files, s3_server):
    """The environment that points at a bucket with the files in it."""
    for path in files.rglob("*"):
        if path.is_file():
            s3_server.put(path.relative_to(files).as_posix(), path.read_bytes())
    return os.environ | s3_server.settings


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if "busy" in self.path:
            self.send_error(503)
        elif "slash" in self.path and not self.path.endswith("/"):
            self.send_error(403)
        else:
            super().do_GET()


@pytest.fixture(scope="module")
def web(files):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=files)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("key", ["scores.parquet", "scores.csv", "table", "table/*/*.parquet", "delta", "databricks"])
def test_s3(s3, tmp_path, key):
    cli("run", f"s3://bucket/{key}", "--by", "region", "--out", tmp_path, env=s3)
    assert_same(fastlift.load(tmp_path), fastlift.run(ROWS, by="region"))


@pytest.mark.parametrize("url", ["s3://bucket/absent", "s3://absent/scores.parquet", f"s3://test:{SECRET}@bucket/a"])
def test_s3_errors_hold_no_key(s3, tmp_path, url):
    message = cli("run", url, "--out", tmp_path, env=s3, code=2).stderr
    assert "s3://" in message
    assert SECRET not in message


@pytest.mark.parametrize("name", ["scores.parquet", "scores.csv"])
def test_a_signed_url_is_read_and_redacted(web, tmp_path, name):
    done = cli("run", f"{web}/{name}?sig={SECRET}", "--by", "region", "--out", tmp_path, "--report", "html")
    assert_same(fastlift.load(tmp_path), fastlift.run(ROWS, by="region"))
    assert f"{name}?REDACTED" in (tmp_path / "run.json").read_text()
    assert SECRET not in done.stdout + done.stderr
    assert not any(SECRET.encode() in path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.parametrize("path", ["absent?sig={}", "a" * 40 + "?sig={}&" + "b" * 20, "a b?sig={}", "absent#token={}"])
def test_url_errors_hold_no_signature(web, tmp_path, path):
    message = cli("run", f"{web}/{path.format(SECRET)}", "--out", tmp_path, code=2).stderr
    assert "Cannot read" in message
    assert SECRET[-6:] not in message


@pytest.mark.parametrize("key", ["parted/region=1", "parted/*/*.parquet", "iceberg/data"])
def test_the_files_of_a_table_format_are_refused(s3, files, tmp_path, key):
    for source in (f"s3://bucket/{key}", files / key):
        assert "deleted rows" in cli("run", source, "--out", tmp_path, env=s3, code=2).stderr


@pytest.mark.parametrize("key", ["moving.parquet", "moving.csv"])
def test_an_object_overwritten_during_the_run(s3_server, files, monkeypatch, key):
    content = (files / key.replace("moving", "scores")).read_bytes()
    s3_server.put(key, content)
    fold = fastlift.engines.local.LocalEngine.fold

    def overwrite_then_fold(*arguments):
        changed = content.replace(b"a b", b"b a")
        if key.endswith("csv"):
            changed += b"\n"
        s3_server.put(key, changed)
        return fold(*arguments)

    monkeypatch.setattr("fastlift.engines.local.LocalEngine.fold", overwrite_then_fold)
    s3_server.point_at(monkeypatch)
    with pytest.raises(fastlift.FastliftError, match="changed"):
        fastlift.run(f"s3://bucket/{key}", by="region")


def test_a_signature_keeps_its_last_slash_and_a_busy_server_is_not_bad_input(web, tmp_path):
    cli("run", f"{web}/scores.csv?sig=slash/", "--out", tmp_path)
    assert "503" in cli("run", f"{web}/busy.csv", "--out", tmp_path, code=1).stderr


def test_a_profile_sets_the_server_for_listing_and_reading(s3, s3_server, tmp_path):
    profile = {"aws_access_key_id": "test", "aws_secret_access_key": SECRET, "endpoint_url": s3_server.endpoint}
    lines = [f"{name} = {setting}\n" for name, setting in profile.items()]
    (tmp_path / "config").write_text("[profile mine]\n" + "".join(lines))
    settings = {name: setting for name, setting in s3.items() if not name.startswith("AWS") or "METADATA" in name}
    settings |= {"AWS_CONFIG_FILE": str(tmp_path / "config"), "AWS_PROFILE": "mine"}
    cli("run", "s3://bucket/table", "--out", tmp_path / "out", env=settings)
    assert_same(fastlift.load(tmp_path / "out"), fastlift.run(ROWS))


def test_a_delta_feature_that_cannot_be_read_is_named(tmp_path):
    ROWS.write_delta(tmp_path)
    features = {"readerFeatures": ["v2Checkpoint"], "writerFeatures": ["v2Checkpoint"]}
    protocol = {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}}
    (tmp_path / f"_delta_log/{1:020}.json").write_text(json.dumps(protocol))
    with pytest.raises(fastlift.FastliftError, match=r"(?i)v2Checkpoint.*Spark"):
        fastlift.run(tmp_path)
