import argparse

from benchmarks.suites import SUITES, Settings

parser = argparse.ArgumentParser("python -m benchmarks", description="Time fastlift beside its peers, as Markdown.")
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; default: headline")
parser.add_argument("--repeats", type=int, default=3, help="runs per contender; the median counts")
parser.add_argument("--scale", type=float, default=1.0, help="multiply the large row counts, for a quick look")
parser.add_argument("--only", default="", help="only the lines whose name holds this text")
arguments = parser.parse_args()
if unknown := set(arguments.suites) - SUITES.keys():
    parser.error(f"no such suite: {', '.join(unknown)}")

for name in arguments.suites or ["headline"]:
    print(f"\n## {name}\n\n{SUITES[name].__doc__}\n")
    for number, line in enumerate(SUITES[name](Settings(arguments.repeats, arguments.scale, arguments.only))):
        print(f"| {' | '.join(line)} |", flush=True)
        if not number:
            print("|---" * len(line) + "|")
