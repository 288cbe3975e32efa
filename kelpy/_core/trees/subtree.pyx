"""The subtree kernel, whose features are the distinct complete subtrees.

    Δ(x, y) = λ^m if the subtrees under x and y are identical, where m counts their non-leaf nodes
    Δ(x, y) = λ for two equal leaves

So each occurrence of a subtree adds √Δ to one feature, and the kernel is a sparse dot product.
"""

from libc.math cimport pow

from kelpy._core.trees.forest cimport Forest, size_of
from kelpy._core.support.int_map cimport pair_key, spread
from kelpy._core.support.interner cimport Interner
from kelpy._core.support.runtime cimport INTERN_STEPS, Arena, i32, i64, reserve, spend

import numpy as np

cdef enum:
    N_POWERS = 64  # most subtrees have fewer inner nodes
    MOST_RECENT_BITS = 14  # so that the recent subtrees stay in the cache
    NODES_A_SLOT = 8


cdef struct Recent:
    # A leaf or a node with one child. Most nodes are those, and one look here finds the common ones.
    i32 label
    i32 child  # -1 for a leaf
    i32 number  # plus 1, so that 0 is an empty slot


cdef inline i32 number_of(
    Interner subtrees, Recent* recents, i32 bits, const i32* words, i32 arity
) except -1 nogil:
    if arity > 1:
        return subtrees.add(words, arity + 1)
    cdef i32 label = words[arity], child = words[0] if arity else -1
    cdef Recent* recent = recents + (spread(pair_key(child + 1, label)) >> (64 - bits))
    if recent.label != label or recent.child != child or recent.number == 0:
        recent[0] = Recent(label, child, subtrees.add(words, arity + 1) + 1)
    return recent.number - 1


def features(Forest forest not None, Interner subtrees not None, double lam, bint include_leaves):
    """Return each node's subtree, numbered as the tuple (children..., label), and its weight √Δ."""
    numbers = np.empty(forest.n_nodes, np.int32)
    weights = np.empty(forest.n_nodes)
    cdef i32[::1] number_view = numbers
    cdef double[::1] weight_view = weights
    cdef Arena arena = Arena()
    cdef i32* stack = NULL
    cdef i64* inner_before = NULL  # non-leaf nodes of the forest before each subtree on the stack
    cdef i64 tree, node, top, size, n_below, n_inner = 0
    cdef double powers[N_POWERS]  # the weight, by the number of inner nodes
    powers[0] = pow(lam, 0.5) if include_leaves else 0
    for n_below in range(1, min(N_POWERS, forest.n_nodes)):
        powers[n_below] = pow(lam, 0.5 * n_below)
    cdef i32 bits = 1
    while bits < MOST_RECENT_BITS and NODES_A_SLOT << bits < forest.n_nodes:
        bits += 1
    cdef Recent* recents = <Recent*>arena.zeros(1 << bits, sizeof(Recent))
    with nogil:
        for tree in range(forest.n_trees):
            top = 0
            size = size_of(forest, tree)
            stack = <i32*>reserve(arena, stack, size + 1, sizeof(i32))
            inner_before = <i64*>reserve(arena, inner_before, size + 1, sizeof(i64))
            for node in range(forest.starts[tree], forest.starts[tree + 1]):
                stack[top] = forest.keys[node]
                inner_before[top] = n_inner
                top -= forest.arities[node]
                number_view[node] = number_of(subtrees, recents, bits, stack + top, forest.arities[node])
                stack[top] = number_view[node]
                if forest.arities[node] > 0:
                    n_inner += 1
                n_below = n_inner - inner_before[top]
                weight_view[node] = powers[n_below] if n_below < N_POWERS else pow(lam, 0.5 * n_below)
                top += 1
                spend(arena, INTERN_STEPS)
    return numbers, weights
