"""Make small wrong changes to the code, one at a time, and count how many the quick tests catch.

python scripts/mutate.py --count 40 --seed 1 fastlift/findings fastlift/checks fastlift/measures

The changes are drawn at random, and made in a copy of the project.
"""

import argparse
import ast
import os
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
TIME_LIMIT = 600  # seconds; a change that hangs the tests is caught
FLIPPED = {ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Gt: ast.LtE, ast.GtE: ast.Lt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq}
SWAPPED = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}


class Mutant(NamedTuple):
    path: Path
    node: ast.expr
    kind: str
    replacement: ast.expr

    def __str__(self):
        before, after = (ast.unparse(node)[:100] for node in (self.node, self.replacement))
        return f"{self.path}:{self.node.lineno} {self.kind}: {before} -> {after}"


def is_tolerance(node):
    """An allowance for rounding. Changing it is no wrong answer."""
    return isinstance(node, ast.Constant) and isinstance(node.value, float) and 0 < node.value < 1e-6


def changes_of(node):
    """Each kind of change that suits an expression, and what the expression becomes."""
    if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in FLIPPED:
        yield "flipped comparison", ast.Compare(node.left, [FLIPPED[type(node.ops[0])]()], node.comparators)
    if isinstance(node, ast.Constant) and type(node.value) in (int, float) and not is_tolerance(node):
        yield "changed constant", ast.Constant(node.value * 2 or 1)
    if isinstance(node, ast.BinOp) and type(node.op) in SWAPPED and not any(map(is_tolerance, ast.walk(node.right))):
        yield "swapped operator", ast.BinOp(node.left, SWAPPED[type(node.op)](), node.right)
        yield "dropped term", node.left
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd):
        yield "dropped condition", node.left
    if isinstance(node, ast.BoolOp):
        yield "dropped condition", ast.BoolOp(node.op, node.values[:-1]) if len(node.values) > 2 else node.values[0]


def mutants_in(folders):
    for path in sorted(path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            for kind, replacement in changes_of(node):
                yield Mutant(path.relative_to(ROOT), node, kind, replacement)


def apply(mutant, project):
    lines = (project / mutant.path).read_bytes().splitlines(keepends=True)
    node = mutant.node
    before = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
    after = lines[node.end_lineno - 1][node.end_col_offset :] + b"".join(lines[node.end_lineno :])
    (project / mutant.path).write_bytes(before + f"({ast.unparse(mutant.replacement)})".encode() + after)


def is_caught(mutant, original):
    """The tests nearest to the change run first, since one failure is enough."""
    nearest = [f"tests/{mutant.path.parts[1]}", "tests/report", "tests/properties"]
    stages = [[folder] for folder in nearest] + [[f"--ignore={folder}" for folder in nearest]]
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(shutil.copytree(original, Path(scratch) / "project"))
        apply(mutant, project)
        settings = {name: value for name, value in os.environ.items() if name != "FASTLIFT_CASES"}
        settings["PYTHONPATH"] = str(project)
        for stage in stages:
            command = [sys.executable, "-m", "pytest", "-x", "-q", "-m", "not slow", *stage]
            try:
                tests = subprocess.run(command, cwd=project, env=settings, capture_output=True, timeout=TIME_LIMIT)
            except subprocess.TimeoutExpired:
                return True
            if tests.returncode:
                return True
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", help="packages, which the quick tests must pass unchanged")
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    candidates = list(mutants_in(arguments.folders))
    mutants = random.Random(arguments.seed).sample(candidates, arguments.count)
    caught = 0
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        # A copy, so that the project can be edited meanwhile.
        original = shutil.copytree(ROOT, Path(scratch) / "project", ignore=shutil.ignore_patterns(".*", "data", "demo"))
        results = pool.map(lambda mutant: is_caught(mutant, original), mutants)
        for mutant, was_caught in zip(mutants, results, strict=True):
            caught += was_caught
            print("caught  " if was_caught else "SURVIVED", mutant, flush=True)
    print(f"{caught} of {len(mutants)} were caught. They were drawn from {len(candidates):,}.")


if __name__ == "__main__":
    main()
