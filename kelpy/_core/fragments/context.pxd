# A context, and the step that extends its classes by one child position. classes.pyx explains both.

from libc.float cimport DBL_EPSILON
from libc.string cimport memset

from kelpy._core.fragments.family cimport Class, Family, family_append, family_merge
from kelpy._core.fragments.subtrees cimport Edge
from kelpy._core.support.budget cimport Meter, charge
from kelpy._core.support.runtime cimport Arena, i32, i64, reserve

cdef enum:
    LINK_STEPS = 4  # for one member of a class, in one class of its child
    CLASS_STEPS = 30


cdef struct Member:
    const Edge* edges
    double total  # of the weights of its fragments: Δ with itself, less what is given up
    i32 node
    bint needs_own_class


cdef struct Span:
    i64 start
    i64 stop


cdef struct Context:  # it starts as zeros
    Member* members  # the anchors, the other training subtrees, and then the queries
    i32 size
    i32 n_anchors
    i32 n_training
    Family family
    double most_entries
    double steps_left

    # The classes of the children at one position, over all their productions.
    double* child_weights
    i32 n_child_classes
    i32* links  # numbers of those classes
    i64 n_links
    Span* spans  # of the links, for each member: the classes that its child is in


cdef struct Scratch:  # for one step at a time. It starts as zeros
    double* weights
    i32* counts
    i32* touched
    i64* ends
    i32* subsets


cdef inline bint is_useful(const Context* context, const i32* members, i32 size) noexcept nogil:
    """Whether a class joins an anchor with another subtree, which must be a query where there are any."""
    if size < 2 or members[0] >= context.n_anchors:
        return False
    return context.n_training == context.size or members[size - 1] >= context.n_training


cdef inline int extend(Context* context, Scratch* scratch, Meter meter) except -1 nogil:
    """Intersect each class with each class of the children. Return False as soon as that is too much."""
    cdef Family* family = &context.family
    cdef i32 k, n_before = family.n_classes, n_child_classes = context.n_child_classes
    scratch.weights = <double*>reserve(meter.arena, scratch.weights, n_before, sizeof(double))
    scratch.counts = <i32*>reserve(meter.arena, scratch.counts, n_child_classes, sizeof(i32))
    scratch.touched = <i32*>reserve(meter.arena, scratch.touched, n_child_classes + 1, sizeof(i32))
    scratch.ends = <i64*>reserve(meter.arena, scratch.ends, n_child_classes, sizeof(i64))
    memset(scratch.counts, 0, n_child_classes * sizeof(i32))
    for k in range(n_before):
        scratch.weights[k] = family.classes[k].weight
    cdef double steps
    for k in range(n_before):
        steps = extend_class(context, scratch, meter.arena, k)
        charge(meter, steps)
        context.steps_left -= steps
        if context.steps_left < 0 or family.n_entries > context.most_entries:
            return False
    return True


cdef inline double extend_class(Context* context, Scratch* scratch, Arena arena, i32 number) except -1 nogil:
    """Return the steps that it took."""
    cdef Class own = context.family.classes[number]
    cdef const i32* members = context.family.members + own.start
    cdef double weight = scratch.weights[number]
    cdef i32* counts = scratch.counts
    cdef i32* touched = scratch.touched
    cdef i32 k, child_class, count, n_touched = 0
    cdef i64 link, n_links = 0
    cdef Span span
    for k in range(own.size):
        span = context.spans[members[k]]
        n_links += span.stop - span.start
        for link in range(span.start, span.stop):
            child_class = context.links[link]
            touched[n_touched] = child_class
            n_touched += counts[child_class] == 0  # a branch here would be a coin toss
            counts[child_class] += 1

    # A class of children that has all the members only adds weight. One with fewer makes a subset.
    cdef double covering = 0
    cdef i32 n_subsets = 0
    cdef i64 end = 0
    for k in range(n_touched):
        child_class = touched[k]
        count = counts[child_class]
        counts[child_class] = 0
        scratch.ends[child_class] = end
        end += count
        if count == own.size:
            covering += context.child_weights[child_class]
        elif count > 1:
            counts[child_class] = count
            touched[n_subsets] = child_class
            n_subsets += 1
    context.family.classes[number].weight += weight * covering
    if n_subsets:
        list_subsets(context, scratch, arena, members, own.size, n_links)

    cdef const i32* subset
    for k in range(n_subsets):
        child_class = touched[k]
        count = counts[child_class]
        counts[child_class] = 0
        subset = scratch.subsets + scratch.ends[child_class] - count
        if is_useful(context, subset, count):
            family_merge(&context.family, arena, subset, count, weight * context.child_weights[child_class])
    return LINK_STEPS * <double>(own.size + n_links) + CLASS_STEPS * <double>n_subsets


cdef inline int list_subsets(
    const Context* context, Scratch* scratch, Arena arena, const i32* members, i32 size, i64 n_links
) except -1 nogil:
    """List the members under each class of their children, up to that class's place in `ends`."""
    scratch.subsets = <i32*>reserve(arena, scratch.subsets, n_links, sizeof(i32))
    cdef i64* end
    cdef i64 link
    cdef i32 k, member
    cdef Span span
    for k in range(size):
        member = members[k]
        span = context.spans[member]
        for link in range(span.start, span.stop):
            end = scratch.ends + context.links[link]
            scratch.subsets[end[0]] = member
            end[0] += 1
    return 0


cdef inline int add_own_classes(Context* context, Scratch* scratch, Arena arena) except -1 nogil:
    """Give what a member shares with no other to a class of its own, where that is needed."""
    cdef Family* family = &context.family
    cdef double* shared = <double*>reserve(arena, scratch.weights, context.size, sizeof(double))
    scratch.weights = shared
    memset(shared, 0, context.size * sizeof(double))
    cdef const Class* each
    cdef i64 entry
    cdef i32 k
    for k in range(family.n_classes):
        each = family.classes + k
        for entry in range(each.start, each.start + each.size):
            shared[family.members[entry]] += each.weight
    cdef double total, weight
    for k in range(context.n_anchors):
        if context.members[k].needs_own_class:
            total = context.members[k].total
            # The difference may round to nothing, but a query's fragments need a class to fall in.
            weight = max(total - shared[k], DBL_EPSILON * total)
            family_append(family, arena, 1, weight)[0] = k
    return 0
