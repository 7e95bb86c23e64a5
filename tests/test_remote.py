"""S3 and HTTP, against servers on loopback."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import boto3
import pyarrow.parquet as pq
import pytest
from moto.server import ThreadedMotoServer

import fastlift
from tests.helpers import assert_same, cli, scored_rows

ROWS = scored_rows(600, regions=("01", "1", "a b"))
SECRET = "not-a-real-secret-key"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    ROWS.write_parquet(folder / "scores.parquet")
    ROWS.write_csv(folder / "scores.csv")
    pq.write_to_dataset(ROWS.to_arrow(), folder / "table", partition_cols=["region"])
    ROWS.write_delta(folder / "delta")
    ROWS.write_delta(folder / "delta", mode="overwrite")
    (folder / "table/_SUCCESS").write_text("x")
    return folder


@pytest.fixture(scope="module")
def s3(files):
    """The environment that points at a bucket with the files in it."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    client = boto3.client("s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="a", aws_secret_access_key="b")
    client.create_bucket(Bucket="bucket")
    for path in files.rglob("*"):
        if path.is_file():
            client.put_object(Bucket="bucket", Key=path.relative_to(files).as_posix(), Body=path.read_bytes())
    settings = {"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": SECRET, "REGION": "us-east-1", "ENDPOINT_URL": endpoint}
    settings |= {"EC2_METADATA_DISABLED": "true", "ALLOW_HTTP": "true"}
    yield os.environ | {f"AWS_{name}": value for name, value in settings.items()}
    server.stop()


@pytest.fixture(scope="module")
def web(files):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=files)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("key", ["scores.parquet", "scores.csv", "table", "table/*/*.parquet", "delta"])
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
