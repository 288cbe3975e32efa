"""What the compiled search for fragments must refuse, and what it must take."""

import numpy as np
import pytest
from boundary import ANY_VALUES, Call, big, check, small, valid

from kelpy._core.fragments import classes
from kelpy._core.fragments.subtrees import Subtrees
from kelpy._core.matrix.sparse import SparseRows, sum_rows
from kelpy._core.support.budget import Budget
from kelpy._core.support.interner import Interner
from kelpy._core.trees.forest import Forest

FOREST = Forest(big(0, 2), small(0, 1), small(0, 1))
ONE_KEY_OF_TWO_ARITIES = Forest(big(0, 2), small(0, 1), small(0, 0))
OTHER_ARITIES = Subtrees(Forest(big(0, 2), small(0, 1), small(1, 0)), 0.5, True)
TRAINING = Subtrees(FOREST, 0.5, True)
QUERIES = Subtrees(FOREST, 0.5, True, TRAINING)
LIMITS = valid((9.0, 9.0, 9.0, 9), "negative")
ROW = SparseRows(big(0, 1), small(3), np.ones(1))

CALLS = [
    Call(
        Subtrees,
        forest=valid(FOREST, refused=[ONE_KEY_OF_TWO_ARITIES]),
        lam=valid(0.5, *ANY_VALUES),
        include_leaves=True,
        base=valid(TRAINING, "none", refused=[QUERIES, OTHER_ARITIES]),
    ),
    Call(TRAINING.nestings, trees=valid(big(0), "empty", "longer")),
    Call(Subtrees(FOREST, 0.5, True).set_apart, trees=valid(big(0), "empty", "longer")),
    Call(TRAINING.common_fragment, members=valid(small(1), "longer"), most_nodes=1000),
    Call(
        classes.find,
        subtrees=valid(TRAINING, refused=[QUERIES]),
        first=valid(0, "plus one"),
        stop=2,
        limits=LIMITS,
        budget=Budget(np.inf),
        given_up=valid(None, "none", refused=[Interner()]),
    ),
    Call(
        classes.find,
        subtrees=QUERIES,
        first=2,
        stop=2,
        limits=LIMITS,
        budget=Budget(np.inf),
        given_up=Interner(),
    ),
    Call(sum_rows, starts=valid(big(0, 1), "longer"), picks=small(1), first=ROW, second=ROW),
]


@pytest.mark.parametrize("call", CALLS, ids=repr)
def test_the_boundary_refuses_what_is_wrong_and_takes_the_rest(call):
    check(call)


def test_deep_queries_without_trainings_given_up_paths_are_refused():
    def chains(*leaves):
        keys = [key for leaf in leaves for key in (leaf, leaf + 1, *[0] * 98)]
        return Forest(np.arange(len(leaves) + 1) * 100, small(*[0, *[1] * 99] * len(leaves)), small(*keys))

    queries = Subtrees(chains(5), 0.5, True, Subtrees(chains(1, 3), 0.5, True))
    with pytest.raises(ValueError, match="given up"):
        classes.find(queries, 0, 1, (1e9, 9, 9, 1000), Budget(np.inf), Interner())
