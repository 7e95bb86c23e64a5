"""Print each kind's worst cells, and any cell that is past its bar. The exit code is 1 if there is such a cell."""

import argparse
import multiprocessing
import os
import sys
from functools import partial

from scripts.audit.cells import tabulated, worst_cells
from scripts.audit.designs import DESIGNS
from scripts.audit.running import TRIAL_NAMES, audit


def main():
    parser = argparse.ArgumentParser(prog="python -m scripts.audit", description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--design", action="append", choices=[design.name for design in DESIGNS], help="Repeatable.")
    parser.add_argument("--only", action="append", default=[], choices=TRIAL_NAMES, help="Repeatable.")
    parser.add_argument("--out", metavar="FILE", help="Also write every cell to this CSV file.")
    arguments = parser.parse_args()

    designs = [design for design in DESIGNS if not arguments.design or design.name in arguments.design]
    os.environ["POLARS_MAX_THREADS"] = "1"  # each process has a core of its own
    with multiprocessing.get_context("spawn").Pool(maxtasksperchild=1) as pool:
        of_design = partial(audit, trials=arguments.trials, only=arguments.only, seed=arguments.seed)
        finished = []
        for name, scores in pool.imap_unordered(of_design, designs):
            finished.append((name, scores))
            print(f"{len(finished)} of {len(designs)} designs are done: {name}", file=sys.stderr, flush=True)
            cells = tabulated(finished)
            if arguments.out:  # after each design, so that a run which is stopped loses little
                cells.write_csv(arguments.out)

    print(worst_cells(cells))
    past_bar = cells.filter("past_bar")
    print(f"\n{past_bar.height} of {cells.height} cells are past their bar.")
    for cell in past_bar.iter_rows(named=True):
        print("{kind}, {question}: {share:.1%} in {design} {case}".format(**cell))
    return 1 if past_bar.height else 0


if __name__ == "__main__":
    sys.exit(main())
