"""Checks what a compiled function lets in. test_boundaries.py shows how a module lists its calls.

A `Call` has arguments that work. `check` spoils one argument at a time, in every way that `spoilings` has
for its type. The function must refuse each of those, except the ones that `valid` names, which it must take.
"""

import numpy as np

REFUSALS = (ValueError, TypeError, IndexError)
NEGATIVE, HUGE = -7, 2**30
ANY_VALUES = ("negative", "plus one", "huge")  # for numbers that are only data, and lead nowhere in memory


def big(*values):
    return np.array(values, np.int64)


def small(*values):
    return np.array(values, np.int32)


class Argument:
    def __init__(self, value, valid=(), refused=()):
        self.value = value
        self.valid = set(valid)
        self.refused = list(refused)


def valid(value, *names, refused=()):
    """An argument that is still valid after the spoilings with these names. `refused` adds wrong values."""
    return Argument(value, names, refused)


def refusing(value, *wrong):
    """An argument with wrong values of its own, besides the usual spoilings."""
    return Argument(value, refused=wrong)


class Call:
    """A function and its arguments, by name. A bare value must be refused however it is spoiled."""

    def __init__(self, function, /, **arguments):
        self.function = function
        self.arguments = {
            name: given if isinstance(given, Argument) else Argument(given)
            for name, given in arguments.items()
        }

    def __repr__(self):
        return f"{self.function.__module__.rpartition('.')[-1]}.{self.function.__qualname__}"

    def run(self, **replaced):
        """Call the function on copies of the arrays, since it may write to them."""
        values = {name: argument.value for name, argument in self.arguments.items()} | replaced
        return self.function(
            **{name: v.copy() if isinstance(v, np.ndarray) else v for name, v in values.items()}
        )


def spoilings(value):
    """The wrong versions of a value, by name."""
    if isinstance(value, bool):
        return {}  # any object is true or false
    spoiled = {"none": None, "wrong type": "text"}
    if isinstance(value, int | float):
        spoiled |= {"negative": NEGATIVE, "plus one": value + 1, "huge": HUGE}
    elif isinstance(value, tuple):
        spoiled |= {"shorter": value[:-1], "negative": (NEGATIVE,) * len(value)}
    elif isinstance(value, np.ndarray):
        spoiled |= {
            "wrong type": np.zeros(value.shape, np.int8),
            "empty": value[:0],
            "longer": np.concatenate([value, value[-1:]]),
            "negative": np.full_like(value, NEGATIVE),
            "plus one": value + 1,
            "huge": np.full_like(value, HUGE),
        }
        if value.ndim == 2:
            spoiled["wider"] = np.hstack([value, value[:, -1:]])
    return spoiled


def check(call):
    call.run()
    faults = []
    for name, argument in call.arguments.items():
        spoiled = spoilings(argument.value)
        assert argument.valid <= spoiled.keys(), f"{name} has no spoiling {argument.valid - spoiled.keys()}"
        spoiled |= {repr(wrong): wrong for wrong in argument.refused}
        for how, wrong in spoiled.items():
            try:
                call.run(**{name: wrong})
            except REFUSALS as error:
                if how in argument.valid:
                    faults.append(f"{name} ({how}) is valid, but was refused: {error}")
            else:
                if how not in argument.valid:
                    faults.append(f"{name} ({how}) was let in")
    assert not faults, "\n".join(faults)
