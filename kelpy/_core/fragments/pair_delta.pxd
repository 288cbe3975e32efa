# The subset tree kernel's Δ for two distinct subtrees with one production, on a stack of its own.

from kelpy._core.fragments.subtrees cimport LEAF, Edge, Subtrees, edges_of, node_of
from kelpy._core.support.budget cimport Meter, charge
from kelpy._core.support.runtime cimport LOOKUP_STEPS, i32, i64, reserve


cdef struct Visit:
    const Edge* ours  # the next two children
    const Edge* theirs
    i32 n_left
    double delta  # so far


cdef inline double pair_delta(
    Subtrees subtrees, Meter meter, Visit** stack, i32 ours, i32 theirs
) except? -1 nogil:
    """`stack` is room that lasts from one call to the next, and starts as NULL."""
    if ours == theirs:
        return node_of(subtrees, ours).own_delta
    cdef i64 depth = 0
    cdef Visit* visit = start_visit(subtrees, meter, stack, depth, ours, theirs)
    cdef const Edge* x
    cdef const Edge* y
    cdef double finished
    while depth or visit.n_left:
        if not visit.n_left:
            finished = visit.delta
            visit -= 1
            visit.delta *= 1 + finished
            depth -= 1
            continue
        x = visit.ours
        y = visit.theirs
        visit.ours += 1
        visit.theirs += 1
        visit.n_left -= 1
        if x.child == y.child:
            visit.delta *= 1 + x.own_delta
        elif x.production == y.production and x.production != LEAF:
            depth += 1
            visit = start_visit(subtrees, meter, stack, depth, x.child, y.child)
    return visit.delta


cdef inline Visit* start_visit(
    Subtrees subtrees, Meter meter, Visit** stack, i64 depth, i32 ours, i32 theirs
) except NULL nogil:
    cdef i32 arity = node_of(subtrees, ours).arity
    charge(meter, 2 * LOOKUP_STEPS + 2.0 * arity)
    stack[0] = <Visit*>reserve(meter.arena, stack[0], depth + 1, sizeof(Visit))
    stack[0][depth] = Visit(
        ours=edges_of(subtrees, ours), theirs=edges_of(subtrees, theirs), n_left=arity, delta=subtrees.lam
    )
    return stack[0] + depth
