"""Prunes and marks flat trees, whose children come before their parents. Neither recurses."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.string cimport memcpy

from kelpy._core.support.runtime cimport BLOCK_LIMIT, LOOKUP_STEPS, Arena, i32, i64, spend

cdef enum:
    NO_PARENT = -1

cdef enum:
    IS_PLAIN, IS_WORD, IS_ANCHOR

# A node's role in `marked`. An anchor is a word too.
PLAIN = IS_PLAIN
WORD = IS_WORD
ANCHOR = IS_ANCHOR


cdef i32* parents_of(Arena arena, bytes arities, i64 n) except NULL:
    if len(arities) != n * <i64>sizeof(i32) or n >= BLOCK_LIMIT:
        raise ValueError("every node needs a label and an arity")
    cdef i32* parents = <i32*>arena.take(n, sizeof(i32))
    cdef i32* orphans = <i32*>arena.take(n, sizeof(i32))
    cdef i64 k, n_orphans = 0
    cdef i32 node, arity
    for node in range(n):
        memcpy(&arity, <char*>arities + node * sizeof(i32), sizeof(i32))
        if not 0 <= arity <= n_orphans:
            raise ValueError("the arities do not make one tree")
        n_orphans -= arity
        for k in range(n_orphans, n_orphans + arity):
            parents[orphans[k]] = node
        parents[node] = NO_PARENT
        orphans[n_orphans] = node
        n_orphans += 1
        spend(arena, LOOKUP_STEPS)
    if n_orphans > 1:
        raise ValueError("the arities do not make one tree")
    return parents


def pruned(tuple labels not None, bytes arities not None, is_dropped):
    """Return the labels and arities that are left, and a byte for each old node: 1 if it is kept.

    `is_dropped` takes a label. It is not asked about the nodes below one that it has accepted.
    """
    cdef Arena arena = Arena()
    cdef i64 node, parent, n = len(labels)
    cdef i32* parents = parents_of(arena, arities, n)
    cdef i32* n_children = <i32*>arena.zeros(n, sizeof(i32))
    cdef unsigned char* is_kept = <unsigned char*>arena.zeros(n, 1)
    for node in range(n - 1, -1, -1):
        parent = parents[node]
        if (parent == NO_PARENT or is_kept[parent]) and not is_dropped(labels[node]):
            is_kept[node] = True
            if parent != NO_PARENT:
                n_children[parent] += 1
        spend(arena, LOOKUP_STEPS)
    cdef list kept = []
    for node in range(n):
        if is_kept[node]:
            n_children[len(kept)] = n_children[node]
            kept.append(labels[node])
    new_arities = PyBytes_FromStringAndSize(<char*>n_children, len(kept) * sizeof(i32))
    return tuple(kept), new_arities, PyBytes_FromStringAndSize(<char*>is_kept, n)


def marked(tuple labels not None, bytes arities not None, bytes roles not None, i64 up, i64 down, mark):
    """Return the labels, with `mark(label)` for each plain node within `up` or `down` levels of an anchor."""
    cdef Arena arena = Arena()
    cdef i64 node, parent, n = len(labels)
    cdef i32* parents = parents_of(arena, arities, n)
    if len(roles) != n or up < 0 or down < 0:
        raise ValueError("every node needs a role, and levels cannot be negative")
    cdef const unsigned char* role = roles

    # How many levels a mark still reaches, counting this node: from the anchors below it, and those above.
    cdef i64* rising = <i64*>arena.zeros(n, sizeof(i64))
    cdef i64* falling = <i64*>arena.zeros(n, sizeof(i64))
    for node in range(n - 1):
        parent = parents[node]
        rising[parent] = max(rising[parent], up if role[node] == IS_ANCHOR else rising[node] - 1)
    for node in range(n - 2, -1, -1):
        parent = parents[node]
        falling[node] = down if role[parent] == IS_ANCHOR else falling[parent] - 1

    cdef list result = list(labels)
    for node in range(n):
        if role[node] == IS_PLAIN and (rising[node] > 0 or falling[node] > 0):
            result[node] = mark(labels[node])
        spend(arena, LOOKUP_STEPS)
    return tuple(result)
