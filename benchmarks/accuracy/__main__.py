"""Plants seeded disturbances in real programs, and scores what Rubato reports."""

import argparse
import dataclasses
import json
import random
import shutil
import sys
from pathlib import Path

import quota
from accuracy import score
from accuracy.programs import SETS, Program
from accuracy.trial import Plan, Trial, draw, perform
from workloads import BUILD

FEWEST_QUIET_RUNS = 4


def try_program(program: Program, folder: Path, disturbances: int, seed: int) -> list[Trial]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    command = program.prepare(folder)
    chooser = random.Random(f"{seed} {program.name}")
    kinds = [kind for kind in program.kinds if kind != "quota" or quota.hierarchy()]
    trials: list[Trial] = []

    def attempt(plan: Plan | None) -> float:
        trial = Trial(program.name, str(folder / f"{program.name}-{len(trials)}.rubato"), plan)
        trials.append(trial)
        return perform(trial, command, folder)

    # The first run reads the program from disk.
    perform(Trial(program.name, str(folder / "warm-up.rubato")), command, folder)
    quiet_s = attempt(None)
    # Quiet runs come between the disturbed ones, because the machine's speed drifts.
    for _ in range(disturbances if kinds else 0):
        attempt(draw(chooser, kinds, program.ranks, quiet_s))
        quiet_s = attempt(None)
    while sum(not trial.plan for trial in trials) < FEWEST_QUIET_RUNS:
        attempt(None)
    return trials


def load(path: Path) -> list[Trial]:
    rows = json.loads(path.read_text())
    return [Trial(**row | {"plan": row["plan"] and Plan(**row["plan"])}) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(prog="accuracy", description=__doc__)
    parser.add_argument("--set", choices=SETS, default="held-out")
    parser.add_argument("--only", metavar="PROGRAM", action="append", help="run just these")
    parser.add_argument("--disturbances", type=int, default=12, help="for each program")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rescore", action="store_true", help="reuse the last recordings")
    options = parser.parse_args()
    names = [program.name for program in SETS[options.set]]
    if unknown := set(options.only or []) - set(names):
        parser.error(f"no {', '.join(unknown)} in this set; it has {', '.join(names)}")
    if not quota.hierarchy():
        print("CPU quotas are left out: they take root", file=sys.stderr)

    trials: list[Trial] = []
    for program in SETS[options.set]:
        folder = BUILD / "accuracy" / program.name
        saved = folder / "trials.json"
        if options.only and program.name not in options.only:
            continue
        if not options.rescore:
            print(f"running {program.name}", file=sys.stderr)
            done = try_program(program, folder, options.disturbances, options.seed)
            saved.write_text(json.dumps([dataclasses.asdict(trial) for trial in done]))
        trials += load(saved) if saved.exists() else []
    if not trials:
        parser.error("there are no recordings to score")
    outcomes = score.outcomes_of(trials)
    for outcome in outcomes:
        score.print_trial(outcome)
    print()
    score.print_summary(outcomes)


if __name__ == "__main__":
    main()
