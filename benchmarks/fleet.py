"""Times `rubato fleet` on generated recordings, among whose hosts one is bad."""

import argparse
import json
import random
import time
from pathlib import Path


from tools import execute, scratch
from workloads import GENERATOR, RUBATO

RACKS = 25
HOSTS_A_RACK = 4
BAD_RACK, BAD_HOST = 7, 2
# The share of jobs in which the bad host is slow, and in which some rank meets noise by chance.
BAD = 0.6
CHANCE = 0.1


def generate(folder: Path, jobs: int, ranks: int, seconds: int) -> None:
    chooser = random.Random(1)
    for job in range(jobs):
        rack = chooser.randrange(RACKS)
        words = [f"--ranks={ranks}", f"--hosts={HOSTS_A_RACK}", f"--seconds={seconds}"]
        if rack == BAD_RACK and chooser.random() < BAD:
            words += [f"--slow-rank={BAD_HOST * ranks // HOSTS_A_RACK}", "--slow-memory"]
        elif chooser.random() < CHANCE:
            words += [f"--slow-rank={chooser.randrange(ranks)}"]
        execute([GENERATOR, *words, f"--name=rack{rack}-", f"{job}.rubato"], folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--ranks", type=int, default=8)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    with scratch() as folder:
        generate(folder, options.jobs, options.ranks, options.seconds)
        megabytes = sum(path.stat().st_size for path in folder.glob("*/*")) / 1e6
        start = time.perf_counter()
        fleet = json.loads(execute([RUBATO, "fleet", ".", "--json"], folder))
        took_s = time.perf_counter() - start
    print(
        f"{fleet['jobs']} jobs on {len(fleet['hosts'])} hosts, {megabytes:.0f} MB: {took_s:.2f} s"
    )
    print(f"planted rack{BAD_RACK}-{BAD_HOST}, found {fleet['suspect']}")


if __name__ == "__main__":
    main()
