"""The table of similarities that the sequence loops take. boundary.py explains the notation."""

import numpy as np
import pytest
from boundary import ANY_VALUES, Call, big, check, small, valid

from kelpy._core.sequences import sequence_lanes, sequence_wide
from kelpy._core.sequences.token_rows import TokenRows


@pytest.mark.parametrize("loop", [sequence_lanes.paired, sequence_wide.paired, sequence_lanes.fill])
def test_the_core_takes_only_a_table_that_has_every_letter(loop):
    def run(letters, similarities):
        tokens = TokenRows(big(0, len(letters)), letters)
        out = [np.empty((1, 1))] if loop is sequence_lanes.fill else []
        loop(tokens, big(0), tokens, big(0), *out, (0.5, 1, 1, 2), similarities)

    table = valid(np.ones((2, 2)), *ANY_VALUES, "none", "longer", "wider", refused=[np.ones((2, 1))])
    check(Call(run, letters=valid(small(0, 1)[:, None], "empty", "longer"), similarities=table))
