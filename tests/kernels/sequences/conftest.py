import numpy as np
import pytest

from kelpy.kernels.sequences import planning
from kelpy.kernels.sequences.planning import Way

# The way, and the size of its alphabet.
WAYS = {
    "lanes": (Way.LANES, 5),
    "matches": (Way.MATCHES, 5),
    "wide": (Way.WIDE, 5),
    "words": (Way.WORDS, 5),
    "words-of-two-letters": (Way.WORDS, 2),  # which leaves some pairs to the lanes
}


@pytest.fixture(params=WAYS)
def forced_way(request, monkeypatch):
    """Every call takes one way, wherever that can work."""
    way, radix = WAYS[request.param]
    alphabet_of = planning._alphabet_of

    def alphabet(*arguments):
        found = alphabet_of(*arguments)
        return found and found._replace(words=found.words._replace(radix=radix))

    def favouring(costs_of):
        def costs(*arguments):
            each = costs_of(*arguments)
            return each | {way: np.where(np.isfinite(each[way]), 0, np.inf)[()]} if way in each else each

        return costs

    monkeypatch.setattr(planning, "PLANNING_COST", -np.inf)
    monkeypatch.setattr(planning, "_alphabet_of", alphabet)
    for name in "matrix_costs", "pair_costs":
        monkeypatch.setattr(planning.Meeting, name, favouring(getattr(planning.Meeting, name)))
