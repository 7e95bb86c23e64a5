"""The manual's examples run, and it names every flag and column."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import fastlift
from fastlift.cli import commands
from fastlift.options import flag_of

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
RUNNERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page, *languages):
    return [block for block in re.findall(r"^```(\w+)\n(.*?)^```", PAGES[page], re.M | re.S) if block[0] in languages]


@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks(page, *RUNNERS)))
def test_examples(page, tmp_path):
    def run(language, code):
        done = subprocess.run([*RUNNERS[language], code], cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    printed = "".join(run(*block) for block in blocks(page, *RUNNERS))
    for _, shown in blocks(page, "text"):
        assert set(shown.splitlines()) <= set(printed.splitlines())
    for _, table in blocks(page, "crontab"):
        job = table.split("* * * ")[1].replace("/srv/model", ".")
        assert run("sh", job.replace(r"$(date +\%F)", "2027-01-01")) == ""
        assert "Error" in run("sh", job.replace(r"$(date +\%F)", "2027-01-02"))


def test_every_flag_is_documented():
    for command in (commands.run, commands.select, commands.check, commands.sample):
        for name in inspect.signature(command).parameters.keys() - {"source", "file"}:
            assert flag_of(name) in PAGES["options.md"] + PAGES["scheduling.md"]


def test_every_column_is_documented(rows):
    options = {"score": ["score", "id"], "exposure": "score", "amount": "id", "cost": 1, "auc": True}
    result = fastlift.check(rows, baseline=fastlift.run(rows, **options))
    for page, table in (("outputs.md", result.gains), ("outputs.md", result.summary), ("scheduling.md", result.checks)):
        assert [name for name in table.columns if f"`{name}`" not in PAGES[page]] == []
