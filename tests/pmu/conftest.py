"""Fixtures of the tests that need a PMU. `make test-pmu` runs them."""

import functools

import pytest

import guest


@pytest.fixture(scope="session")
def record(tmp_path_factory):
    """record(PROGRAM, *ARGUMENTS, **KEYWORDS) is `guest.record`, once for the same arguments."""

    @functools.cache
    def record(*command, **keywords):
        return guest.record(tmp_path_factory.mktemp("guest"), *command, **keywords)

    return record


@pytest.fixture(scope="session")
def steps(record):
    """steps(EVENT, **KEYWORDS) records programs/steps.c."""
    return functools.partial(record, guest.program("steps.c"), *guest.STEP_INSTRUCTIONS.values())


@pytest.fixture(params=[0, 1], ids=["system-call", "user-space"])
def access(request):
    """Runs the test with each way of reading the counters."""
    return {"perf_user_access": request.param}
