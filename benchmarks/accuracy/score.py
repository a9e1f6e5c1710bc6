"""Holds the reports of trials against what was planted."""

import statistics
from dataclasses import dataclass
from typing import Any

from accuracy.trial import Trial, report

CAUSES = {
    "cpu": "preempted",
    "stop": "stopped",
    "quota": "throttled",
    "memory": "slow_memory",
    "io": "io",
}

# Disturbances that cost less of a run than this are not asked for.
LEAST_COST = 0.02

# A disturbed run is compared with the median of this many quiet runs nearest to it in time.
NEAREST = 4


@dataclass
class Outcome:
    trial: Trial
    wall_s: float
    findings: list[Any]  # but for steal, which is the machine's own and real
    matched: list[Any]
    cost_s: float = 0

    def blames_a_stranger(self, finding: Any) -> bool:
        culprit = finding["culprit"]
        return finding not in self.matched and bool(culprit) and culprit["name"] != "rubato-noise"

    @property
    def counts(self) -> bool:
        return self.trial.plan is not None and self.cost_s >= LEAST_COST * self.wall_s

    @property
    def right_rank(self) -> bool:
        assert self.trial.plan
        return bool(self.matched[0]["ranks"] == [self.trial.plan.rank])

    @property
    def right_cause(self) -> bool:
        assert self.trial.plan
        return bool(self.matched[0]["cause"] == CAUSES[self.trial.plan.kind])

    @property
    def lost_s(self) -> float:
        return float(sum(finding["lost_s"] for finding in self.matched))

    @property
    def error(self) -> float:
        return abs(self.lost_s - self.cost_s) / self.cost_s


def judge(trial: Trial) -> Outcome:
    """A finding matches if at least half of it lies within the planted interval."""
    result = report(trial.recording)
    start_s = trial.start_unix_s - result["run"]["start_unix_s"]
    end_s = trial.end_unix_s - result["run"]["start_unix_s"]
    findings = [finding for finding in result["findings"] if finding["cause"] != "steal"]
    matched = [
        finding
        for finding in findings
        if min(end_s, finding["end_s"]) - max(start_s, finding["start_s"])
        >= (finding["end_s"] - finding["start_s"]) / 2
    ]
    return Outcome(trial, result["run"]["wall_s"], findings, matched)


def outcomes_of(trials: list[Trial]) -> list[Outcome]:
    outcomes = [judge(trial) for trial in trials]
    for place, outcome in enumerate(outcomes):
        quiet = sorted(
            (abs(other_place - place), other.wall_s)
            for other_place, other in enumerate(outcomes)
            if other.trial.program == outcome.trial.program
            and not other.trial.plan
            and other is not outcome
        )
        outcome.cost_s = outcome.wall_s - statistics.median(wall for _, wall in quiet[:NEAREST])
    return outcomes


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part} of {whole})" if whole else "unavailable: none to count"


def print_trial(outcome: Outcome) -> None:
    plan = outcome.trial.plan
    planted = f"{plan.kind} x{plan.strength:.1f} on {plan.rank}" if plan else "quiet"
    found = ", ".join(
        f"{'' if finding in outcome.matched else 'UNPLANTED '}{finding['cause']} "
        f"{finding['ranks']} {finding['lost_s']:.2f} s"
        + (f" by {finding['culprit']['name']}" if outcome.blames_a_stranger(finding) else "")
        for finding in outcome.findings
    )
    name = outcome.trial.recording.rsplit("/", 1)[-1]
    print(f"{name:34} {planted:18} {outcome.wall_s:5.2f} s, {outcome.cost_s:+.2f}  {found}")


def print_summary(outcomes: list[Outcome]) -> None:
    asked = [outcome for outcome in outcomes if outcome.counts]
    found = [outcome for outcome in asked if outcome.matched]
    quiet = [outcome for outcome in outcomes if not outcome.trial.plan]
    matches = sum(len(outcome.matched) for outcome in outcomes)
    print(f"recall       {share(len(found), len(asked))}")
    print(f"precision    {share(matches, sum(len(outcome.findings) for outcome in outcomes))}")
    strangers = sum(outcome.blames_a_stranger(f) for outcome in outcomes for f in outcome.findings)
    print(f"             {strangers} of the others name a real process that nobody planted")
    print(f"right rank   {share(sum(outcome.right_rank for outcome in found), len(found))}")
    print(f"right cause  {share(sum(outcome.right_cause for outcome in found), len(found))}")
    if found:
        print(f"lost_s       median error {statistics.median(o.error for o in found):.1%}")
    doubt_s = statistics.median(abs(outcome.cost_s) for outcome in quiet)
    print(f"             a quiet run differs from its neighbours by a median of {doubt_s:.2f} s")
    lost_s = sum(finding["lost_s"] for outcome in quiet for finding in outcome.findings)
    wall_s = sum(outcome.wall_s for outcome in quiet)
    print(f"quiet runs   {lost_s / wall_s:.2%} of {wall_s:.0f} s in {len(quiet)} runs called lost")
    for kind in CAUSES:
        of_kind = [o for o in asked if o.trial.plan and o.trial.plan.kind == kind]
        print(f"  {kind:10} recall {share(sum(bool(o.matched) for o in of_kind), len(of_kind))}")
