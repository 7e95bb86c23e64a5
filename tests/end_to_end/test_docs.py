"""The manual's examples run and print what it shows, and it names every flag and column."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import fastlift
from fastlift.options import flag_of
from fastlift.options.commands import flags_of
from tests.results import result_of

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
RUNNERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page, *languages):
    return [block for block in re.findall(r"^```(\w+)\n(.*?)^```", PAGES[page], re.M | re.S) if block[0] in languages]


def assert_is_excerpt(shown, printed):
    """A page may leave out lines of the last example's output, but may not change or reorder any."""
    remaining = printed
    for line in filter(None, shown):
        assert line in remaining
        remaining = remaining[remaining.index(line) + 1 :]


@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks(page, *RUNNERS)))
@pytest.mark.slow
def test_examples(page, tmp_path):
    def run(language, code):
        done = subprocess.run([*RUNNERS[language], code], cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    printed = []
    for language, content in blocks(page, *RUNNERS, "text"):
        if language == "text":
            assert_is_excerpt(content.splitlines(), printed)
        else:
            printed = run(language, content).splitlines()
    for _, table in blocks(page, "crontab"):
        job = table.split("* * * ")[1].replace("/srv/model", ".")
        assert run("sh", job.replace(r"$(date +\%F)", "2027-01-01")) == ""
        assert "Error" in run("sh", job.replace(r"$(date +\%F)", "2027-01-02"))


def test_every_flag_is_documented():
    documented = set(re.findall(r"--[\w-]+", PAGES["options.md"] + PAGES["scheduling.md"]))
    flags = {flag_of(name) for command in ("run", "select", "check", "trend", "report") for name in flags_of(command)}
    assert flags - documented == set()


def test_every_column_is_documented(rows):
    options = {"score": ["score", "id"], "exposure": "score", "amount": "id", "cost": 1, "auc": True}
    check = fastlift.check(rows, baseline=fastlift.run(rows, **options))
    documented = set(re.findall(r"`(\w+)`", "".join(PAGES.values()))) | {"region", "day"}
    for result in (check, *map(result_of, ("regions by date", "classes", "campaign", "target"))):
        tables = result.gains, result.summary, result.checks, result.double_lift
        names = {name for table in tables if table is not None for name in table.columns}
        assert {re.sub("(_diff)?(_low|_high)?$", "", name) for name in names - documented} - documented == set()


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?:docs/)?(\w+\.md)?(?:#([\w-]+))?\)", PAGES[page]):
            headings = re.findall(r"^#+ (.*)", PAGES[target or page], re.M)
            assert anchor in {"", *(re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings)}


@pytest.mark.parametrize("name", [name for name in fastlift.__all__ if name[0].islower()])
def test_docstrings_have_every_argument_and_an_example_that_runs(name, in_tmp):
    function = getattr(fastlift, name)
    arguments = re.search(r"Args:(.*?)\n\n", function.__doc__, re.S)[1]
    assert set(inspect.signature(function).parameters) <= set(re.findall(r"\w+", arguments))
    (example,) = doctest.DocTestFinder().find(function, globs={})
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > failed == 0
