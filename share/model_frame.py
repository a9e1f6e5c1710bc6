"""The cost of a function, as written by `rubato model --python`.

>>> counts(n=1000)["flops"]
>>> formulas(n=1000)["instructions"]
"""

from fractions import Fraction

# These are set at the end. A piece is where it holds, and then a formula for each key.
FUNCTION = ""
KEYS: list[str] = []
DEFAULTS: "dict[str, float | None]" = {}
PIECES: list[tuple[str, ...]] = []


def _evaluate(formula: str, values: dict[str, Fraction]) -> Fraction:
    try:
        result: Fraction = eval(formula, {"__builtins__": {}}, values)
    except NameError as error:
        raise TypeError(f"give {FUNCTION} a value: {error}") from None
    return result


def _complete(given: dict[str, float]) -> dict[str, Fraction]:
    for name in given.keys() - DEFAULTS.keys():
        raise TypeError(f"{FUNCTION} has no parameter {name}; it has {', '.join(DEFAULTS)}")
    values = {**DEFAULTS, **given}
    return {name: Fraction(value) for name, value in values.items() if value is not None}


def formulas(**given: float) -> dict[str, str]:
    """The formula of each count that holds at these values."""
    nearest = {name: Fraction(round(value)) for name, value in _complete(given).items()}
    for domain, *texts in PIECES:
        if _evaluate(domain, nearest):
            return dict(zip(KEYS, texts))
    raise ValueError(f"no formula here holds at {given}; run `rubato model` with these values")


def counts(**given: float) -> dict[str, int]:
    """Flops, instructions, bytes and instructions by category, exactly."""
    values = _complete(given)
    # A constant such as 1/3 would otherwise be a float, and spoil the sum.
    return {
        key: round(_evaluate(text.replace("/", "*_one/"), {**values, "_one": Fraction(1)}))
        for key, text in formulas(**given).items()
    }
