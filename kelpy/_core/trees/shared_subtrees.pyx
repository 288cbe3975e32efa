"""Finds the complete subtrees that occur more than once, in three steps that threads can share.

1. Each *part* of the trees hashes its subtrees, and deals its nodes into *shards* by their hashes.
2. Each shard finds the first node with each of its hashes, and numbers the hashes that repeat.
3. Each part compares its nodes with those first ones: their labels, and their children's hashes.

If every comparison holds then, from the leaves up, equal hashes are equal subtrees.
"""

cimport cython
from libc.math cimport pow
from libc.stdint cimport INT32_MAX

from kelpy._core.support.int_map cimport IntMap, map_add, map_reset, spread
from kelpy._core.support.runtime cimport LOOKUP_STEPS, Arena, check_starts, i32, i64, reserve, spend, u64
from kelpy._core.trees.forest cimport Forest

import numpy as np

cdef enum:
    SHARDS = 64
    N_POWERS = 64  # most subtrees have fewer inner nodes
    HALF_WORD = 32

N_SHARDS = SHARDS


cdef struct Node:
    u64 hash
    i32 size  # of its subtree
    i32 n_inner  # the nodes of its subtree that are not leaves


cdef struct Dealt:
    u64 hash
    i32 node
    i32 first  # the first node with this hash
    i32 number  # of its subtree among the shared ones, or -1


cdef struct Class:  # the nodes with one hash
    i32 first
    i32 number


@cython.final
cdef class SharedSubtrees:
    """Part k is the trees from parts[k] to parts[k + 1]. Tests force collisions by `hash_bits`."""

    cdef Forest forest
    cdef const i64[::1] parts
    cdef u64 mask
    cdef Arena arena
    cdef Node* nodes
    cdef Dealt* dealt  # each part's nodes, by shard
    cdef i64* bounds  # where each part's shards start in `dealt`, and its end
    cdef unsigned char* is_hashed  # for each part

    def __cinit__(self, Forest forest not None, const i64[::1] parts not None, int hash_bits=63):
        check_starts(parts, forest.n_trees)
        if forest.n_nodes >= INT32_MAX - SHARDS or not 0 < hash_bits < 64:
            raise ValueError("there are too many nodes, or a hash cannot have so many bits")
        self.forest = forest
        self.parts = np.array(parts)
        self.mask = (<u64>1 << hash_bits) - 1
        self.arena = Arena()
        self.nodes = <Node*>self.arena.take(forest.n_nodes, sizeof(Node))
        self.dealt = <Dealt*>self.arena.take(forest.n_nodes, sizeof(Dealt))
        self.bounds = <i64*>self.arena.zeros(parts.shape[0] * (SHARDS + 1), sizeof(i64))
        self.is_hashed = <unsigned char*>self.arena.zeros(parts.shape[0], 1)

    def deal(self, i64 part):
        """The first step."""
        self.check_part(part)
        cdef i64 start = self.forest.starts[self.parts[part]], end = self.forest.starts[self.parts[part + 1]]
        cdef i64* bounds = self.bounds + part * (SHARDS + 1)
        cdef i64 ends[SHARDS]
        cdef i64 node, shard
        cdef u64 own
        with nogil:
            for shard in range(SHARDS):
                ends[shard] = 0
            for node in range(start, end):
                self.describe(node)
                ends[self.nodes[node].hash % SHARDS] += 1
            bounds[0] = start
            for shard in range(SHARDS):
                bounds[shard + 1] = bounds[shard] + ends[shard]
                ends[shard] = bounds[shard]
            for node in range(start, end):
                own = self.nodes[node].hash
                self.dealt[ends[own % SHARDS]] = Dealt(hash=own, node=node, first=node, number=-1)
                ends[own % SHARDS] += 1
        self.is_hashed[part] = True

    cdef inline void describe(self, i64 node) noexcept nogil:
        cdef u64 mixed = spread(<u64>self.forest.keys[node] + 1)
        cdef i64 child = node - 1
        cdef i32 _k, n_inner = self.forest.arities[node] > 0
        for _k in range(self.forest.arities[node]):
            mixed = spread((mixed ^ mixed >> HALF_WORD) + 1) + self.nodes[child].hash
            n_inner += self.nodes[child].n_inner
            child -= self.nodes[child].size
        mixed = spread(mixed ^ mixed >> HALF_WORD)
        mixed ^= mixed >> HALF_WORD
        self.nodes[node] = Node(hash=mixed & self.mask, size=node - child, n_inner=n_inner)

    def merge(self, i64 shard):
        """The second step."""
        self.check_all_dealt()
        if not 0 <= shard < SHARDS:
            raise IndexError(f"there is no shard {shard}")
        cdef Arena arena = Arena()
        cdef IntMap places
        cdef Class* classes = NULL
        cdef Dealt* entry
        cdef i64 part, at, n_parts = self.parts.shape[0] - 1
        cdef i32 place, n_classes = 0, n_shared = 0
        places.slots = NULL
        with nogil:
            map_reset(&places, arena, self.forest.n_nodes // (2 * SHARDS))
            for part in range(n_parts):
                for at in range(self.bound(part, shard), self.bound(part, shard + 1)):
                    entry = self.dealt + at
                    place = map_add(&places, arena, entry.hash)
                    if place == n_classes:
                        n_classes += 1
                        classes = <Class*>reserve(arena, classes, n_classes, sizeof(Class))
                        classes[place] = Class(first=entry.node, number=-1)
                    elif classes[place].number < 0:
                        classes[place].number = n_shared * SHARDS + shard
                        n_shared += 1
                    entry.first = classes[place].first
                    entry.number = place
                spend(arena, LOOKUP_STEPS * (self.bound(part, shard + 1) - self.bound(part, shard)))
            for part in range(n_parts):
                for at in range(self.bound(part, shard), self.bound(part, shard + 1)):
                    self.dealt[at].number = classes[self.dealt[at].number].number

    def features(self, i64 part, double lam, bint include_leaves):
        """The third step: each node's subtree (or -1) and its weight √Δ. None means a collision."""
        self.check_all_dealt()
        self.check_part(part)
        cdef i64 at, start = self.bound(part, 0), end = self.bound(part, SHARDS)
        numbers = np.empty(end - start, np.int32)
        weights = np.empty(end - start)
        cdef i32[::1] number_view = numbers
        cdef double[::1] weight_view = weights
        cdef double powers[N_POWERS]
        cdef bint all_agree = True
        cdef i32 n_inner
        with nogil:
            for n_inner in range(N_POWERS):
                powers[n_inner] = pow(lam, 0.5 * n_inner)
            powers[0] = powers[1] if include_leaves else 0
            for at in range(start, end):
                all_agree &= self.agree(self.dealt[at].node, self.dealt[at].first)
                number_view[self.dealt[at].node - start] = self.dealt[at].number
                n_inner = self.nodes[at].n_inner
                weight_view[at - start] = powers[n_inner] if n_inner < N_POWERS else pow(lam, 0.5 * n_inner)
        return (numbers, weights) if all_agree else None

    cdef inline bint agree(self, i64 ours, i64 theirs) noexcept nogil:
        cdef i32 _k, arity = self.forest.arities[ours]
        if ours == theirs:
            return True
        if self.forest.keys[ours] != self.forest.keys[theirs] or arity != self.forest.arities[theirs]:
            return False
        ours -= 1
        theirs -= 1
        for _k in range(arity):
            if self.nodes[ours].hash != self.nodes[theirs].hash:
                return False
            ours -= self.nodes[ours].size
            theirs -= self.nodes[theirs].size
        return True

    cdef inline i64 bound(self, i64 part, i64 shard) noexcept nogil:
        return self.bounds[part * (SHARDS + 1) + shard]

    cdef int check_part(self, i64 part) except -1:
        if not 0 <= part < self.parts.shape[0] - 1:
            raise IndexError(f"there is no part {part}")
        return 0

    cdef int check_all_dealt(self) except -1:
        cdef i64 part
        for part in range(self.parts.shape[0] - 1):
            if not self.is_hashed[part]:
                raise ValueError("every part must be dealt first")
        return 0
