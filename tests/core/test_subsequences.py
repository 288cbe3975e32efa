"""The compiled subsequence features: their boundary, their budget, and Ctrl-C."""

import math
import signal
import sys

import numpy as np
import pytest
from helpers import output_of, start_python

from kelpy._core.sequences.token_rows import TokenRows
from kelpy._core.subsequences import contexts, words
from kelpy._core.subsequences.subtrees import Subtrees
from kelpy._core.support.budget import Budget, OverBudget

PARTIAL, RULE = (0.5, 0.4, 1, 9), (0.5, 1, 1, 3)


def subtrees(words=(0, 0, 1, 0, 0, 1), starts=(0, 1, 3, 6)):
    """By default: a, (b a) and (b a a)."""
    return Subtrees(np.array(words, np.int32), np.array(starts, np.int64), 3, PARTIAL, Budget(math.inf))


def word_features(letters=((0,), (1,), (0,)), n_training=2, n_letters=2):
    def paired(rows, columns):
        return np.ones(len(rows))

    tokens = TokenRows(np.array([0, 2, 3], np.int64), np.array(letters, np.int32))
    return words.features(tokens, n_training, n_letters, RULE, Budget(math.inf), paired)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"words": (0, 1, 1, 0, 0, 1)}, "before their parents"),
        ({"words": (0, -1, 1, 0, 0, 1)}, "before their parents"),
        ({"words": (0, 0, -1, 0, 0, 1)}, "needs a label"),
        ({"starts": (0, 0, 3, 6)}, "needs a label"),
    ],
)
def test_malformed_subtrees_are_refused(wrong, cause):
    with pytest.raises(ValueError, match=cause):
        subtrees(**wrong)


@pytest.mark.parametrize(
    ("chosen", "error"), [([3], IndexError), ([-1], IndexError), ([2, 1], ValueError), ([1, 1], ValueError)]
)
def test_a_wrong_choice_of_subtrees_is_refused(chosen, error):
    with pytest.raises(error):
        contexts.features(subtrees(), np.array(chosen, np.int64), Budget(math.inf))


@pytest.mark.parametrize(
    "odd",
    [
        {"letters": [[2**30], [-7], [0]]},
        {"letters": [[0, 0, 0], [0, 0, 1], [0, 0, 0]]},
        {"n_letters": -1},
        {"n_training": 0},
    ],
)
def test_odd_letters_give_a_well_formed_matrix(odd):
    (_, columns, starts), names, _ = word_features(**odd).arrays()
    assert len(starts) == 3
    assert set(columns) == set(range(len(names)))


def test_a_budget_allows_its_steps_and_no_more():
    budget = Budget(10)
    budget.charge(10)
    with pytest.raises(OverBudget):
        budget.charge(1)


def test_work_stops_soon_after_its_budget():
    letters = np.random.default_rng(0).integers(0, 4, (2000, 1), np.int32)
    tokens = TokenRows(np.arange(0, 2001, 50, dtype=np.int64), letters)
    budget = Budget(1e6)
    with pytest.raises(OverBudget):
        words.features(tokens, 40, 4, (0.5, 1, 1, 50), budget, None)
    assert budget.spent < 1.1e6


# Each would take many minutes, in little memory.
ENDLESS = {
    "trees": "kelpy.PartialTreeKernel(), [kelpy.Tree('a', ['b'] * 900_000)]",
    "sequences": "kelpy.SequenceKernel(lam=0.9, max_length=10**7), ['a' * 10**6, 'a' * 999_999]",
}


@pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals")
@pytest.mark.parametrize("name", ENDLESS)
def test_ctrl_c_stops_the_work(name):
    code = f"""
        import signal, threading
        import kelpy
        from helpers import encoded_features
        from kelpy.kernels.explicit import subsequences
        subsequences.LEAST_PATIENCE = subsequences.MOST_PATIENCE = float("inf")
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(1.5, print, ["under way"], {{"flush": True}}).start()
        try:
            encoded_features({ENDLESS[name]})
        except KeyboardInterrupt:
            print("stopped")
    """
    process = start_python(code)
    assert process.stdout.readline() == "under way\n"
    process.send_signal(signal.SIGINT)
    assert output_of(process) == "stopped"
