"""A wheel and a git URL, each installed into an empty environment, run the main job."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fastlift
from tests.conftest import skip_or_fail

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_clean_install(in_tmp, way):
    def run(*command):
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    shutil.copytree(ROOT / "fastlift", "project/fastlift")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, "project")
    run(sys.executable, "-m", "venv", "env")
    if way == "wheel":
        run("env/bin/pip", "wheel", "--no-deps", "./project")
        package = next(in_tmp.glob("*.whl"))
    else:
        for step in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m test"):
            run("git", "-C", "project", *step.split())
        package = f"git+{(in_tmp / 'project').as_uri()}"
    run("env/bin/pip", "install", "--no-compile", package)
    shutil.rmtree("project")

    assert run("env/bin/fastlift", "--version") == f"fastlift {fastlift.__version__}\n"
    run("env/bin/fastlift", "sample", "scores.csv")
    assert "The top 10% holds" in run("env/bin/fastlift", "run", "scores.csv", "--by", "region", "--report", "html")
    assert list(in_tmp.glob("env/lib/*/site-packages/fastlift/py.typed"))
    Path("scores.xlsx").write_text("any")
    assert (
        '".[excel]"'
        in subprocess.run(["env/bin/fastlift", "run", "scores.xlsx"], capture_output=True, text=True).stderr
    )
    shutil.rmtree("env")


EXTRAS = {
    "excel": "rows.write_excel(source := 'rows.xlsx')",
    "delta": "rows.write_delta(source := 'delta')",
    "s3": "fastlift.run(rows).save('s3://bucket/extra'); source = 's3://bucket/extra.parquet'; "
    "fastlift.select(rows, top='100%', out=source)",
    "gcs": "import google.auth, obstore.auth.google; source = rows",
    "azure": "import obstore.auth.azure; source = rows",
    "spark": (
        "rows.write_csv(source := 'rows.csv'); options = {'spark': 'local[1]'}; import pyspark.sql.connect.session"
    ),
}
USES_AN_EXTRA = """
import fastlift, polars as pl
rows, options = pl.DataFrame({{"score": [0.9, 0.7, 0.4, 0.1], "label": [1, 0, 1, 0]}}), {{}}
{}
assert fastlift.run(source, **options).gains.equals(fastlift.run(rows).gains)
"""


def environment_with(*packages):
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    subprocess.run(["env/bin/pip", "install", "--quiet", "--no-compile", *packages], check=True)
    return str(Path("env/bin/python").absolute())


@pytest.mark.parametrize("extra", EXTRAS)
def test_each_extra_alone(in_tmp, extra, s3_server):
    if extra == "spark" and not shutil.which("java"):
        skip_or_fail("Spark needs Java 17 or later")
    python = environment_with(f"{ROOT}[{extra}]")
    settings = os.environ | s3_server.settings | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": python}
    subprocess.run([python, "-c", USES_AN_EXTRA.format(EXTRAS[extra])], env=settings, check=True)
    shutil.rmtree("env")


def test_spark_3_5(in_tmp):
    python = environment_with(f"{ROOT}[spark]", "pyspark==3.5.*", "pytest", "setuptools")
    chosen = "local_engine or executors or outcomes or select or float_ids or zone"
    subprocess.run([python, "-m", "pytest", "-q", ROOT / "tests/engines/test_spark.py", "-k", chosen], check=True)
    shutil.rmtree("env")
