"""Paired, interleaved trials, and the confidence interval of their differences."""

import math
import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

Subject = TypeVar("Subject")
Result = TypeVar("Result")

# Student's t for a two-sided 95% interval, by degrees of freedom. Between two entries the smaller
# counts, which only widens the interval.
STUDENT_95 = {
    **{1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 6: 2.447, 7: 2.365, 8: 2.306},
    **{9: 2.262, 11: 2.201, 14: 2.145, 19: 2.093, 29: 2.045, 59: 2.001},
}


@dataclass(frozen=True)
class Estimate:
    """A mean and the half-width of its 95% interval, which one sample does not have."""

    mean: float
    margin: float | None

    def __format__(self, form: str) -> str:
        margin = "?" if self.margin is None else format(self.margin, form.lstrip("+"))
        return f"{self.mean:{form}} ± {margin}"


def estimate(samples: Sequence[float]) -> Estimate:
    if len(samples) < 2:
        return Estimate(samples[0], None)
    student = STUDENT_95[max(freedom for freedom in STUDENT_95 if freedom < len(samples))]
    error = statistics.stdev(samples) / math.sqrt(len(samples))
    return Estimate(statistics.fmean(samples), student * error)


def added(samples: Sequence[float], baseline: Sequence[float]) -> Estimate:
    return estimate([sample - base for sample, base in zip(samples, baseline, strict=True)])


def interleave(
    subjects: Sequence[Subject], repetitions: int, trial: Callable[[Subject], Result]
) -> dict[Subject, list[Result]]:
    """Tries each subject once a round in a new order, so that drift favours none of them."""
    shuffler = random.Random(0)
    results: dict[Subject, list[Result]] = {subject: [] for subject in subjects}
    for _ in range(repetitions):
        for subject in shuffler.sample(subjects, len(subjects)):
            results[subject].append(trial(subject))
    return results
