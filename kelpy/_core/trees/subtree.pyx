"""The subtree kernel, whose features are the distinct complete subtrees.

    Δ(x, y) = λ^m if the subtrees under x and y are identical, where m counts their non-leaf nodes
    Δ(x, y) = λ for two equal leaves

So each occurrence of a subtree adds √Δ to one feature, and the kernel is a sparse dot product.
"""

from libc.math cimport pow

from kelpy._core.trees.forest cimport Forest, size_of
from kelpy._core.support.interner cimport Interner
from kelpy._core.support.runtime cimport INTERN_STEPS, Arena, i32, i64, reserve, spend

import numpy as np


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
    cdef double leaf = pow(lam, 0.5) if include_leaves else 0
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
                number_view[node] = subtrees.add(stack + top, forest.arities[node] + 1)
                stack[top] = number_view[node]
                if forest.arities[node] > 0:
                    n_inner += 1
                n_below = n_inner - inner_before[top]
                weight_view[node] = pow(lam, 0.5 * n_below) if n_below else leaf
                top += 1
                spend(arena, INTERN_STEPS)
    return numbers, weights
