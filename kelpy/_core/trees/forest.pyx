"""A collection of trees as flat arrays, checked once so that the dynamic programs can trust them."""

cimport cython

from kelpy._core.support.runtime cimport Arena, check_starts, reserve

import numpy as np


@cython.final
cdef class Forest:
    def __cinit__(self, starts, arities, keys, kinds=None):
        kinds = keys if kinds is None else kinds
        cdef const i64[::1] start_view = starts
        cdef const i32[::1] arity_view = arities, key_view = keys, kind_view = kinds
        if not len(arities) == len(keys) == len(kinds):
            raise ValueError("every node needs an arity, a key and a kind")
        check_starts(start_view, len(arities))
        self.n_trees, self.n_nodes = len(starts) - 1, len(arities)
        cdef unsigned char[::1] parities = np.empty(self.n_nodes, np.uint8)
        self.arrays = starts, arities, keys, kinds, parities
        self.starts, self.arities, self.parities = &start_view[0], &arity_view[0], &parities[0]
        self.keys, self.kinds = &key_view[0], &kind_view[0]

        cdef Arena arena = Arena()
        cdef i32* waiting = NULL  # for each ancestor, its children that are still to come
        cdef i64 tree, node, depth
        for tree in range(self.n_trees):
            depth = 0
            for node in range(self.starts[tree + 1] - 1, self.starts[tree] - 1, -1):
                if self.arities[node] < 0 or self.keys[node] < 0:
                    raise ValueError("arities and keys cannot be negative")
                self.widest = max(self.widest, self.arities[node])
                parities[node] = depth & 1
                waiting = <i32*>reserve(arena, waiting, depth + 1, sizeof(i32))
                if depth:
                    waiting[depth - 1] -= 1
                waiting[depth] = self.arities[node]
                depth += 1
                while depth and waiting[depth - 1] == 0:
                    depth -= 1
                if (depth == 0) != (node == self.starts[tree]):
                    raise ValueError(f"the arities of tree {tree} do not make one tree")

    def __reduce__(self):
        return Forest, self.arrays[:4]
