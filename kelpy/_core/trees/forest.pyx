"""A collection of trees as flat arrays, checked once so that the dynamic programs can trust them."""

cimport cython

from kelpy._core.support.runtime cimport Arena, check_starts, reserve

import numpy as np


@cython.final
cdef class Forest:
    def __cinit__(self, starts, arities, keys, kinds=None, Forest twin=None):
        """A `twin` with the very same starts and arities spares it the check of those."""
        kinds = keys if kinds is None else kinds
        cdef const i64[::1] start_view = starts
        cdef const i32[::1] arity_view = arities, key_view = keys, kind_view = kinds
        if not len(arities) == len(keys) == len(kinds):
            raise ValueError("every node needs an arity, a key and a kind")
        check_starts(start_view, len(arities))
        self.n_trees = len(starts) - 1
        self.n_nodes = len(arities)
        self.arrays = starts, arities, keys, kinds
        self.starts = &start_view[0]
        self.arities = &arity_view[0]
        self.keys = &key_view[0]
        self.kinds = &kind_view[0]

        cdef i64 node
        for node in range(self.n_nodes):
            if self.arities[node] < 0 or self.keys[node] < 0:
                raise ValueError("arities and keys cannot be negative")
            self.widest = max(self.widest, self.arities[node])
        if twin is not None and twin.arrays[0] is starts and twin.arrays[1] is arities:
            self.parity_array = twin.parity_array
        else:
            self.parity_array = depth_parities(self)
        cdef const unsigned char[::1] parity_view = self.parity_array
        self.parities = &parity_view[0]

    def __reduce__(self):
        return Forest, self.arrays


cdef depth_parities(Forest forest):
    """Walk down from each root, and refuse arities that do not make one tree."""
    parities = np.empty(forest.n_nodes, np.uint8)
    cdef unsigned char[::1] parity_view = parities
    cdef Arena arena = Arena()
    cdef i32* waiting = NULL  # for each ancestor, its children that are still to come
    cdef i64 tree, node, depth
    cdef bint complete, last
    for tree in range(forest.n_trees):
        depth = 0
        for node in range(forest.starts[tree + 1] - 1, forest.starts[tree] - 1, -1):
            parity_view[node] = depth & 1
            waiting = <i32*>reserve(arena, waiting, depth + 1, sizeof(i32))
            if depth:
                waiting[depth - 1] -= 1
            waiting[depth] = forest.arities[node]
            depth += 1
            while depth and waiting[depth - 1] == 0:
                depth -= 1
            complete = depth == 0
            last = node == forest.starts[tree]
            if complete != last:
                raise ValueError(f"the arities of tree {tree} do not make one tree")
    return parities
