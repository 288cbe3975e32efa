"""The partial tree kernel, one pair of trees at a time: K = Σ Δ(x, y), over the nodes with equal keys.

partial_tree.pyx has the recurrence for Δ, which partial_delta.pxd evaluates for two nodes.
"""

from kelpy._core.trees.partial_delta cimport Rule, make_rule, node_delta
from kelpy._core.support.runtime cimport i32, i64
from kelpy._core.trees.tree_pair cimport Node, TreePair

import numpy as np


def paired(TreePair pairs not None, parameters, const double[::1] sigmas=None):
    """Return the kernel's value for each pair. `sigmas` has σ for each of pairs.matches()."""
    cdef Rule rule = make_rule(parameters)
    result = np.zeros(pairs.n_pairs)
    cdef double[::1] values = result
    cdef bint smoothed = sigmas is not None
    cdef i64 pair, done = 0
    with nogil:
        for pair in range(pairs.n_pairs):
            pairs.load(pair)
            if smoothed and done + pairs.n_matches > sigmas.shape[0]:
                raise ValueError("every match needs a similarity")
            values[pair] = pair_value(pairs, &rule, &sigmas[done] if smoothed else NULL)
            done += pairs.n_matches
    return result


cdef double pair_value(TreePair pair, Rule* rule, const double* sigmas) except? -1 nogil:
    cdef const Node* x
    cdef const Node* y
    cdef double delta, total = 0
    cdef i32 row, k
    for row in range(pair.n_rows):
        x = pair.rows + row
        if x.place.group < 0:
            continue
        for k in range(pair.member_starts[x.place.group], pair.member_starts[x.place.group + 1]):
            y = pair.columns + pair.members[k]
            delta = 1 if sigmas == NULL else sigmas[x.place.offset + y.place.offset]
            if delta:
                delta *= node_delta(rule, pair.arena, pair.deltas, x.children, x.arity, y.children, y.arity)
            pair.deltas[x.place.offset + y.place.offset] = delta
            total += delta
    return total
