# The partial tree kernel's innermost loops: one row child extends the chains along one run of quads.
# partial_tree.pyx has the recurrence.

from kelpy._core.support.lanes cimport LANES, Lanes, add, all_lanes, gather, increase, load, mul
from kelpy._core.support.runtime cimport i32, i64
from kelpy._core.trees.tree_block cimport NARROW, Quad


cdef struct Step:
    # What one child of x does along one run of quads.
    const double* child  # its Δ vector
    double* deltas
    double* plane  # of the run's position
    double mu
    double scale  # for S on its way into the plane; 0 if no later child can extend it
    i64 n_lengths  # under a max_length, a plane has this many sums for each four nodes
    i32 n_before  # earlier positions at which chains end
    const double* before[NARROW]  # their planes
    double weights[NARROW]  # and the decay from there to here


cdef inline void extend(const Step* step, const Quad* quads, i64 n, bint limited) noexcept nogil:
    # Constant arguments let the compiler unroll the usual cases.
    if limited:
        extend_short(step, quads, n)
    elif step.n_before == 0:
        extend_any(step, quads, n, 0)
    elif step.n_before == 1:
        extend_any(step, quads, n, 1)
    elif step.n_before == 2:
        extend_any(step, quads, n, 2)
    else:
        extend_any(step, quads, n, step.n_before)


cdef inline void extend_any(const Step* step, const Quad* quads, i64 n, i32 n_before) noexcept nogil:
    cdef const double* child = step.child
    cdef double* deltas = step.deltas
    cdef double* plane = step.plane if step.scale else NULL
    cdef Lanes mu = all_lanes(step.mu), scale = all_lanes(step.scale), ending, chains
    cdef i64 k, b, parent
    for k in range(n):
        parent = quads[k].parent
        ending = gather(child, quads[k].children)
        chains = all_lanes(1)
        for b in range(n_before):
            chains = add(chains, mul(all_lanes(step.weights[b]), load(step.before[b] + parent)))
        if n_before:
            ending = mul(ending, chains)
        increase(deltas + parent, mul(mu, ending))
        if plane != NULL:
            increase(plane + parent, mul(scale, ending))


cdef inline void extend_short(const Step* step, const Quad* quads, i64 n) noexcept nogil:
    """With a max_length, there is one sum for each length that may still grow."""
    cdef Lanes scale = all_lanes(step.scale), child, chains, ending, total
    cdef i64 k, b, length, at
    for k in range(n):
        at = quads[k].parent * step.n_lengths
        child = gather(step.child, quads[k].children)
        total = child
        for length in range(min(step.n_lengths, step.n_before)):
            ending = all_lanes(0)
            for b in range(step.n_before):
                chains = load(step.before[b] + at + LANES * length)
                ending = add(ending, mul(all_lanes(step.weights[b]), chains))
            ending = mul(ending, child)
            total = add(total, ending)
            if step.scale and length + 1 < step.n_lengths:
                increase(step.plane + at + LANES * (length + 1), mul(scale, ending))
        if step.scale:
            increase(step.plane + at, mul(scale, child))
        increase(step.deltas + quads[k].parent, mul(all_lanes(step.mu), total))
