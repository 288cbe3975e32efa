"""A fingerprint changes with whatever may change a value, and with nothing else."""

import threading

import pytest

import kelpy
from kelpy.storage.fingerprint import fingerprint


def scaled_by(factor):
    return lambda a, b: factor


def users_kernel(value):
    return type("Mine", (kelpy.Kernel,), {"value": value, "__module__": __name__})()


def graph(**options):
    return kelpy.Graph([(0, 1)], "CO", **options)


# Each makes something from a number.
MAKERS = {
    "closure": scaled_by,
    "constant": lambda k: [lambda a, b: 0.5, lambda a, b: 0.25][k],
    "default": lambda k: lambda a, b, factor=k: factor,
    "method": lambda k: users_kernel([lambda self, x, y: x * y, lambda self, x, y: x + y][k]),
    "weight": lambda k: graph(weights=[k + 1]),
    "edge label": lambda k: graph(edge_labels=["ab"[k]]),
    "direction": lambda k: graph(directed=bool(k)),
}


@pytest.mark.parametrize("difference", MAKERS)
def test_a_difference_changes_it(difference):
    first, again, second = (fingerprint([MAKERS[difference](k)]) for k in (0, 0, 1))
    assert first == again != second


def test_the_order_in_which_a_set_was_filled_does_not_change_it():
    one, other = {0, 8}, {8, 0}
    assert list(one) != list(other)
    assert fingerprint([one]) == fingerprint([other])


def test_what_cannot_be_described_never_gets_one_twice():
    lock = threading.Lock()
    assert fingerprint([lock]) != fingerprint([lock])
