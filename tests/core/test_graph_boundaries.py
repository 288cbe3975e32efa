"""What the compiled graph functions let in. boundary.py explains the calls."""

import numpy as np
import pytest
from boundary import ANY_VALUES, Call, big, check, refusing, small, valid

from kelpy._core.graphs import ball_codes, ball_pairs, gaussian_sums, hop_counts, shortest_path
from kelpy._core.graphs.adjacency import Adjacency
from kelpy._core.graphs.arcs import merged_arcs
from kelpy._core.graphs.graph_rows import GraphRows, number_labels
from kelpy._core.graphs.weisfeiler_lehman import Part, merge
from kelpy._core.support.interner import Interner
from kelpy._core.support.vocabulary import Vocabulary
from kelpy.structures.flat.arcs import Arcs

ARC = Arcs(degrees=small(1, 0).tobytes(), targets=small(1).tobytes(), labels=None, weights=None)
BAD_ARCS = [
    None,
    list(ARC),
    ARC[:3],
    ARC._replace(degrees=None),
    ARC._replace(degrees=bytearray(ARC.degrees)),
    *(ARC._replace(degrees=small(*degrees).tobytes()) for degrees in [(0, 0), (1, 1), (2, -1)]),
    *(ARC._replace(targets=small(target).tobytes()) for target in [-1, 2]),
    *(ARC._replace(weights=np.array(weights).tobytes()) for weights in [[], [0.0], [np.nan], [1.0, 1.0]]),
]
ONE_ARC = GraphRows([ARC], small(0, 0), None)
LINKED = Adjacency(ONE_ARC)


def arcs_of_two_nodes(**arguments):
    return merged_arcs(n_nodes=2, **arguments)


def new_part(n_shards):
    return Part(ONE_ARC, first_node=0, n_shards=n_shards, with_private=True)


def begun_part(n_shards):
    part = new_part(n_shards)
    part.begin_round()
    return part


def counted_part():
    """It has one count."""
    part = begun_part(0)
    part.number_with(Interner())
    part.finish_round()
    return part


def finish_round(first_numbers):
    part = begun_part(1)
    merge([part], 0, 1)
    part.finish_round(first_numbers)


CALLS = [
    Call(
        arcs_of_two_nodes,
        ends=big([0, 1]),
        directed=False,
        labels=valid(("a",), "none", "negative"),
        weights=valid(np.ones(1), *ANY_VALUES, "none"),
    ),
    Call(
        GraphRows,
        arcs=refusing([ARC], [], [ARC, ARC], *([arcs] for arcs in BAD_ARCS)),
        labels=valid(small(0, 0), *ANY_VALUES),
        arc_labels=valid(small(0), *ANY_VALUES, "none"),
    ),
    Call(number_labels, groups=refusing([("a",)], [["a"]], [None], [([],)]), number_of=Vocabulary().add),
    Call(
        Part,
        graphs=ONE_ARC,
        first_node=valid(0, "plus one", "huge"),
        n_shards=valid(1, "plus one", "huge"),
        with_private=True,
    ),
    Call(
        merge,
        parts=refusing([begun_part(1)], [], [None], [new_part(1)], [begun_part(0)]),
        first=0,
        stop=1,
    ),
    Call(begun_part(0).number_with, features=Interner()),
    Call(finish_round, first_numbers=valid(big(0), *ANY_VALUES)),
    Call(
        counted_part().write,
        first=0,
        starts=valid(big(0), *ANY_VALUES),
        features=valid(small(0), *ANY_VALUES),
        values=valid(np.zeros(1), *ANY_VALUES),
        private=valid(np.zeros(1), *ANY_VALUES),
    ),
    Call(
        shortest_path.features,
        graphs=ONE_ARC,
        product=False,
        share=0,
        n_shares=valid(1, "plus one", "huge", refused=[0]),
    ),
    Call(Adjacency, rows=ONE_ARC),
    Call(LINKED.shells, node=1, radius=valid(1, "plus one", "huge")),
    Call(lambda first, stop: ball_codes.sketches(LINKED, first, stop, 2), first=2, stop=2),
    Call(
        lambda graphs, n_radii: ball_codes.sketches(graphs, 0, 0, n_radii),
        graphs=LINKED,
        n_radii=valid(1, "plus one", "huge", refused=[0]),
    ),
    Call(
        ball_codes.first_equals,
        known=LINKED,
        graphs=LINKED,
        balls=valid(big(0, 7), "empty", "longer"),
        n_radii=valid(2, "plus one", "huge", refused=[0, 1]),
    ),
    Call(
        ball_pairs.features,
        graphs=LINKED,
        first=valid(0, "plus one"),
        stop=1,
        codes=valid(small([0], [1]), "wider"),
        is_wanted=valid(np.ones(2, bool), *ANY_VALUES[::2], "longer"),
        distance=valid(1, "plus one", "huge"),
    ),
    Call(hop_counts.diameters, graphs=ONE_ARC),
    Call(
        hop_counts.table,
        graphs=ONE_ARC,
        graph=0,
        diameter=valid(1, "plus one", refused=[0]),
        vectors=valid(np.ones((2, 1)), *ANY_VALUES, "none", "wider"),
        wide=True,
    ),
    Call(
        gaussian_sums.add_to,
        out=valid(np.zeros((1, 1)), *ANY_VALUES, "longer", "wider"),
        weights=valid(np.ones((1, 1)), *ANY_VALUES),
        gamma=valid(0.5, "plus one", "huge", refused=[0.0, np.nan]),
        x=valid(np.ones((1, 2)), *ANY_VALUES),
        x_owners=big(0),
        y=valid(np.ones((1, 2)), *ANY_VALUES),
        y_owners=big(0),
    ),
]


@pytest.mark.parametrize("call", CALLS, ids=repr)
def test_the_boundary_refuses_what_is_wrong_and_takes_the_rest(call):
    check(call)


def test_a_part_takes_its_steps_only_in_order():
    with pytest.raises(ValueError, match="within another"):
        begun_part(0).begin_round()
    with pytest.raises(ValueError, match="no round"):
        new_part(0).number_with(Interner())
    with pytest.raises(ValueError, match="no round"):
        counted_part().finish_round()


@pytest.mark.parametrize(("n_nodes", "error"), [(-1, ValueError), (1, IndexError), (2**31, MemoryError)])
def test_arcs_need_a_fitting_number_of_nodes(n_nodes, error):
    with pytest.raises(error):
        merged_arcs(big([0, 1]), n_nodes, False, None, None)
