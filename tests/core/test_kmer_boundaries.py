"""What the k-mer kernels' compiled functions must refuse and take. boundary.py explains the notation."""

import numpy as np
import pytest
from boundary import ANY_VALUES, Call, big, check, refusing, small, valid

from kelpy._core.kmers import projections, variants, window_pairs
from kelpy._core.kmers.sliced_columns import SlicedColumns
from kelpy._core.sequences.token_rows import TokenRows
from kelpy._core.support.interner import Interner

TOKENS = TokenRows(big(0, 4), small(0, 2**31 - 1, -1, 3)[:, None])
FIRST = big(0)
ANY_NUMBER_OF_SAMPLES = valid(FIRST, "empty", "longer")
READING = {"length": valid(2, "plus one", refused=[0, 129]), "n_bits": refusing(31, 0), "both_strands": True}
COEFFICIENTS = valid(np.ones(3), *ANY_VALUES)  # as many as a length of 2 may have
WORDS = valid(small(0, 1)[None], *ANY_VALUES, "empty", "longer")

CALLS = [
    Call(SlicedColumns, tokens=TOKENS, columns=ANY_NUMBER_OF_SAMPLES, **READING),
    Call(
        window_pairs.fill,
        tokens=TOKENS,
        rows=FIRST,
        columns=SlicedColumns(TOKENS, FIRST, 2, 2, True),
        coefficients=COEFFICIENTS,
        out=valid(np.ones((1, 1)), *ANY_VALUES),
    ),
    Call(
        window_pairs.paired,
        tokens=TOKENS,
        rows=FIRST,
        other=TOKENS,
        columns=FIRST,
        coefficients=COEFFICIENTS,
        **READING,
    ),
    Call(
        projections.count,
        tokens=TOKENS,
        sequences=FIRST,
        length=valid(2, "plus one", "huge", refused=[0, 1]),
        both_strands=True,
        patterns=big(1)[None],
        radix=refusing(2, 0),
        out=valid(np.ones((1, 2)), *ANY_VALUES),
    ),
    Call(
        variants.number_windows,
        tokens=TOKENS,
        sequences=ANY_NUMBER_OF_SAMPLES,
        length=valid(2, "plus one", "huge", refused=[0]),
    ),
    Call(
        variants.number_words,
        windows=WORDS,
        edits=WORDS,
        radix=valid(4, "plus one", "huge", refused=[0]),
        both_strands=True,
        words=Interner(),
    ),
]


@pytest.mark.parametrize("call", CALLS, ids=repr)
def test_the_boundary_refuses_what_is_wrong_and_takes_the_rest(call):
    check(call)
