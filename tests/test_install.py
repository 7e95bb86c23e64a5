"""A wheel and a git URL, each installed into an empty environment, run the main job."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fastlift

ROOT = Path(__file__).parent.parent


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
