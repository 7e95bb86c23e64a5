"""Sentences are whole templates with named placeholders, which gettext's tools can collect."""

import ast
import re
from pathlib import Path
from string import Template
from typing import get_args

import pytest

import fastlift
from fastlift.observations import Observation
from fastlift.report.notes import note_on
from fastlift.report.sentences import say, say_counted, with_and, with_commas, with_or

PACKAGE = Path(fastlift.__file__).parent
TEMPLATES_TAKEN = {"say": 1, "template": 1, "say_counted": 2}


def trees(*patterns):
    return [(path.name, ast.parse(path.read_text())) for pattern in patterns for path in PACKAGE.glob(pattern)]


def calls_in(tree):
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if getattr(call.func, "id", None) in TEMPLATES_TAKEN]


def templates_of(call):
    return call.args[: TEMPLATES_TAKEN[call.func.id]]


def prose_in(tree):
    """The literals, apart from docstrings, that hold words with a space between them."""
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    texts = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return {node for node in texts if node not in docstrings and re.search("[a-z] [a-z]", node.value)}


def test_no_template_is_built_from_pieces():
    for name, tree in trees("report/**/*.py"):
        for call in calls_in(tree):
            for text in templates_of(call):
                assert not isinstance(text, ast.JoinedStr | ast.BinOp), f"{name}:{call.lineno}"


def test_every_placeholder_is_given_a_value():
    checked = 0
    for name, tree in trees("report/**/*.py"):
        for call in calls_in(tree):
            given = {keyword.arg for keyword in call.keywords} | ({"count"} if call.func.id == "say_counted" else set())
            for text in templates_of(call):
                if isinstance(text, ast.Constant) and call.func.id != "template":
                    assert set(Template(text.value).get_identifiers()) <= given, f"{name}:{call.lineno}"
                    checked += 1
    assert checked > 100


def test_all_prose_of_findings_and_notes_is_in_templates():
    others = (
        "report/notes/*.py",
        "report/tables/*.py",
        "report/building.py",
        "report/vocabulary.py",
        "report/findings_table.py",
    )
    for name, tree in trees("report/story/*.py", *others):
        marked = {text for call in calls_in(tree) for text in templates_of(call)}
        errors = {node for raised in ast.walk(tree) if isinstance(raised, ast.Raise) for node in ast.walk(raised)}
        assert [node.value for node in prose_in(tree) - marked - errors] == [], name


def test_findings_hold_no_english():
    assert [(name, node.value) for name, tree in trees("findings/*.py") for node in prose_in(tree)] == []


def test_every_observation_has_words():
    assert set(get_args(Observation)) == note_on.registry.keys() - {object}


def test_a_users_dollar_sign_or_brace_stays_text():
    assert say("$name costs {$cost}", name="$cost {cost}", cost=3) == "$cost {cost} costs {3}"


def test_a_missing_value_is_an_error():
    with pytest.raises(KeyError):
        say(*["$name"])


def test_counts_and_lists():
    assert [say_counted("$count day", "$count days", days) for days in (1, 1000)] == ["1 day", "1,000 days"]
    assert [with_and("abcd"[:count], most=3) for count in (1, 3, 4)] == ["a", "a, b and c", "a, b, c and 1 more"]
    assert with_or("abc") == "a or b or c"
    assert with_commas("ab", most=2, total=9) == "a, b and 7 more"
