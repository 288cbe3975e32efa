"""The subset tree kernel's features. Fragments that occur at the same subtrees are one *class*.

    Δ(x, y) = Σ weight(C), over the classes C that hold x and y; weight(C) = Σ λ^size, over C's fragments

A *context* is some distinct subtrees with one production. It starts with one class: all of them, with the
weight λ. At each child position, the children that share a production are a context in turn. Each class
(S, w) so far then stays, for the fragments that stop there, and gives (the members of S whose child is in
T, w v) for each class (T, v) of those children. Equal subsets merge.

Wide or deep nodes can have too many classes. Their context is then *given up*: the fragments that enter it
are left out, and its path and members are reported, so that the caller can make up for them.

Queries join the same contexts. A class is then kept if it has both kinds of member, and its training members
say which training class its fragments belong to. In either case it needs an anchor: see subtrees.pyx.
"""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from kelpy._core.fragments.context cimport (
    Context,
    Member,
    Scratch,
    Span,
    add_own_classes,
    extend,
    is_useful,
)
from kelpy._core.fragments.family cimport Class, Family, family_append, family_clear
from kelpy._core.fragments.lists cimport Lists, lists_add, lists_arrays, lists_cut
from kelpy._core.fragments.pair_delta cimport Visit, pair_delta
from kelpy._core.fragments.subtrees cimport LEAF, Edge, Subtrees, edges_of, node_of
from kelpy._core.support.budget cimport Budget, Meter, charge
from kelpy._core.support.int_map cimport IntMap, map_add, map_reset
from kelpy._core.support.interner cimport Interner
from kelpy._core.support.runtime cimport Arena, i32, i64, reserve

import numpy as np

cdef enum:
    MOST_DEPTH = 64  # of contexts, which bounds the recursion
    MEMBER_STEPS = 50  # at each position
    ENTRY_STEPS = 8  # for handing a class's member on
    MOST_ENTRIES = 1 << 30  # of one family, so that its classes are numbered in 32 bits


cdef struct Limits:
    double spare_entries
    double entries_a_member
    double steps_an_entry
    double depth


cdef struct Split:  # a context's members, by their children's production at one position. It starts as zeros
    Edge* edges  # each member's
    i32* groups  # each member's, or -1 for a leaf
    i32* ends  # of each group in `parents`
    i32* parents
    i32* places  # of each of one group's children, in their context


def find(
    Subtrees subtrees not None, i32 first, i32 stop, limits, Budget budget not None, Interner given_up=None
):
    """Find the classes of the productions first..stop: of training subtrees, or of queries with a base.

    `limits` has a context's spare entries, most entries for a member, most steps for an entry, and depth.
    `given_up` has the paths that training gave up. Return the weights, and the (items, starts) of four lists:
    each class's training members, its queries, each given-up path, and that context's members.
    """
    if not 0 <= first <= stop <= subtrees.n_productions:
        raise IndexError(f"the productions must be within 0..{subtrees.n_productions}")
    if (given_up is None) != (subtrees.base is None):
        raise ValueError("queries, and only those, need the paths that were given up")
    cdef Search search = Search(subtrees, limits, budget, given_up)
    cdef i32 production
    with nogil:
        for production in range(first, stop):
            if search.has_queries:
                search.find_for_queries(production)
            else:
                search.find_for_training(production)
        search.meter.settle()
    return search.arrays()


@cython.final
cdef class Search:
    cdef Subtrees subtrees
    cdef Meter meter
    cdef Arena arena
    cdef Limits limits
    cdef bint has_queries
    cdef bint is_limited
    cdef Interner known_paths  # numbers the given-up ones first
    cdef i32 n_known_paths

    cdef Context contexts[MOST_DEPTH + 1]
    cdef Split splits[MOST_DEPTH + 1]
    cdef i32 path[2 * MOST_DEPTH + 2]  # to the current context: production, position, production, ...
    cdef Scratch scratch
    cdef IntMap numbers
    cdef Visit* visits

    cdef double* weights
    cdef Lists training_members
    cdef Lists query_members
    cdef Lists lost_paths
    cdef Lists lost_members

    def __cinit__(self, Subtrees subtrees not None, limits, Budget budget not None, Interner given_up):
        self.subtrees = subtrees
        self.meter = Meter(budget)
        self.arena = self.meter.arena
        spare_entries, entries_a_member, steps_an_entry, depth = limits
        self.limits = Limits(spare_entries, entries_a_member, steps_an_entry, min(depth, MOST_DEPTH))
        self.has_queries = given_up is not None
        self.is_limited = True
        self.known_paths = Interner(given_up)
        self.n_known_paths = len(self.known_paths)

    cdef arrays(self):
        weights = np.empty(self.training_members.count)
        cdef double[::1] view = weights
        if self.training_members.count:
            memcpy(&view[0], self.weights, view.shape[0] * sizeof(double))
        return (
            weights,
            lists_arrays(&self.training_members),
            lists_arrays(&self.query_members),
            lists_arrays(&self.lost_paths),
            lists_arrays(&self.lost_members),
        )

    # One production at the top.

    cdef int find_for_training(self, i32 production) except -1 nogil:
        cdef const i64* starts = self.subtrees.production_starts + production
        cdef const i32* training = self.subtrees.by_production + starts[0]
        if starts[0] < starts[1] and self.subtrees.is_anchor[training[0]]:
            self.start_top(production, training, starts[1] - starts[0], NULL, 0)
            self.solve(0)
            self.report_classes()
        return 0

    cdef int find_for_queries(self, i32 production) except -1 nogil:
        cdef const i64* starts = self.subtrees.production_starts + production
        if starts[0] < starts[1] and production < self.subtrees.base.n_productions:
            self.find_for_batch(production, self.subtrees.by_production + starts[0], starts[1] - starts[0])
        return 0

    cdef int find_for_batch(self, i32 production, const i32* queries, i32 n_queries) except -1 nogil:
        """Many queries can have too many classes between them. One has no more than training had."""
        cdef const i64* starts = self.subtrees.base.production_starts + production
        cdef const i32* training = self.subtrees.base.by_production + starts[0]
        cdef i64 n_lost = self.lost_paths.count
        if starts[0] == starts[1] or not self.subtrees.base.is_anchor[training[0]]:
            return 0
        self.is_limited = n_queries > 1
        self.start_top(production, training, starts[1] - starts[0], queries, n_queries)
        if self.solve(0):
            return self.report_classes()
        if n_queries == 1:
            with gil:
                raise ValueError("the paths that were given up are not those of these training subtrees")
        self.forget_losses(n_lost)
        self.find_for_batch(production, queries, n_queries // 2)
        return self.find_for_batch(production, queries + n_queries // 2, n_queries - n_queries // 2)

    cdef int start_top(
        self, i32 production, const i32* training, i32 n_training, const i32* queries, i32 n_queries
    ) except -1 nogil:
        cdef Context* context = &self.contexts[0]
        context.size = n_training + n_queries
        context.n_training = n_training
        context.members = <Member*>reserve(self.arena, context.members, context.size, sizeof(Member))
        charge(self.meter, MEMBER_STEPS * <double>context.size)
        cdef i32 k, node
        for k in range(context.size):
            node = training[k] if k < n_training else queries[k - n_training]
            context.members[k].node = node
            context.members[k].total = node_of(self.subtrees, node).own_delta
            context.members[k].needs_own_class = True
        cdef const unsigned char* is_anchor = self.subtrees.is_anchor
        if self.has_queries:
            is_anchor = self.subtrees.base.is_anchor
        context.n_anchors = n_training
        while not is_anchor[training[context.n_anchors - 1]]:
            context.n_anchors -= 1
        self.path[0] = production
        return 0

    cdef int report_classes(self) except -1 nogil:
        cdef const Context* context = &self.contexts[0]
        cdef const Family* family = &context.family
        cdef i64 n_reported = self.training_members.count
        cdef i64 n_weights = n_reported + family.n_classes
        self.weights = <double*>reserve(self.arena, self.weights, n_weights, sizeof(double))
        charge(self.meter, ENTRY_STEPS * <double>family.n_entries)
        cdef const i32* members
        cdef i32 k, size, n_training
        for k in range(family.n_classes):
            self.weights[n_reported + k] = family.classes[k].weight
            members = family.members + family.classes[k].start
            size = family.classes[k].size
            n_training = size
            while members[n_training - 1] >= context.n_training:
                n_training -= 1
            self.report_nodes(&self.training_members, members, n_training)
            if self.has_queries:
                self.report_nodes(&self.query_members, members + n_training, size - n_training)
        return 0

    cdef inline int report_nodes(self, Lists* lists, const i32* members, i32 size) except -1 nogil:
        cdef i32* nodes = lists_add(lists, self.arena, size)
        cdef i32 k
        for k in range(size):
            nodes[k] = self.contexts[0].members[members[k]].node
        return 0

    # A context at any depth.

    cdef int solve(self, i32 depth) except -1 nogil:
        """Find a context's classes and its members' totals. Return False if its queries are too many."""
        cdef Context* context = &self.contexts[depth]
        cdef i64 n_lost = self.lost_paths.count
        family_clear(&context.family)
        if context.n_training == 1:
            return self.solve_one(context)
        if self.has_queries and self.was_given_up(depth):
            return self.give_up(depth)
        if depth < self.limits.depth and self.solve_many(depth):
            return True
        if self.has_queries:
            return False
        self.forget_losses(n_lost)  # they are all inside this one
        return self.give_up(depth)

    cdef int solve_one(self, Context* context) except -1 nogil:
        """With one training subtree, all of its fragments are one class."""
        cdef const Member* members = context.members
        if not self.has_queries:
            family_append(&context.family, self.arena, 1, members[0].total)[0] = 0
        cdef double delta
        cdef i32* pair
        cdef i32 query
        for query in range(1, context.size):
            delta = pair_delta(self.subtrees, self.meter, &self.visits, members[0].node, members[query].node)
            pair = family_append(&context.family, self.arena, 2, delta)
            pair[0] = 0
            pair[1] = query
        return True

    cdef int solve_many(self, i32 depth) except -1 nogil:
        """Return False if this context passes its limits, or one below it has too many queries."""
        cdef Context* context = &self.contexts[depth]
        cdef i32* everyone = family_append(&context.family, self.arena, context.size, self.subtrees.lam)
        cdef i32 k, position
        for k in range(context.size):
            everyone[k] = k
            context.members[k].edges = edges_of(self.subtrees, context.members[k].node)
            context.members[k].total = self.subtrees.lam
        self.set_limits(context)
        for position in range(node_of(self.subtrees, context.members[0].node).arity):
            self.path[2 * depth + 1] = position
            if not self.solve_children(depth, position):
                return False
            if context.n_child_classes and not extend(context, &self.scratch, self.meter):
                return False
        if not self.has_queries:
            add_own_classes(context, &self.scratch, self.arena)
        return True

    cdef inline void set_limits(self, Context* context) noexcept nogil:
        """A dense factor of Δ would have half as many entries for a member as there are members."""
        cdef double for_a_member = min(context.size / 2.0, self.limits.entries_a_member)
        cdef double most = self.limits.spare_entries + context.size * for_a_member
        if self.has_queries:
            most *= 4  # or a context that only just passed in training would take its queries one by one
        context.most_entries = min(most, MOST_ENTRIES) if self.is_limited else INFINITY
        context.steps_left = context.most_entries * self.limits.steps_an_entry

    cdef int was_given_up(self, i32 depth) except -1 nogil:
        return self.n_known_paths and self.known_paths.add(self.path, 2 * depth + 1) < self.n_known_paths

    cdef int give_up(self, i32 depth) except -1 nogil:
        cdef Context* context = &self.contexts[depth]
        cdef i32 k, first = context.n_training if self.has_queries else 0
        family_clear(&context.family)
        cdef i32 length = 2 * depth + 1
        memcpy(lists_add(&self.lost_paths, self.arena, length), self.path, length * sizeof(i32))
        cdef i32* nodes = lists_add(&self.lost_members, self.arena, context.size - first)
        for k in range(first, context.size):
            nodes[k - first] = context.members[k].node
            context.members[k].total = 0
        return True

    cdef inline void forget_losses(self, i64 n_kept) noexcept nogil:
        lists_cut(&self.lost_paths, n_kept)
        lists_cut(&self.lost_members, n_kept)

    # A context's children at one position.

    cdef int solve_children(self, i32 depth, i32 position) except -1 nogil:
        """Link each member to its child's classes. Return False if a context has too many queries."""
        cdef Context* context = &self.contexts[depth]
        cdef Split* split = &self.splits[depth]
        charge(self.meter, MEMBER_STEPS * <double>context.size)
        cdef i32 n_groups = self.split_by_production(context, split, position)
        context.n_child_classes = 0
        context.n_links = 0
        context.spans = <Span*>reserve(self.arena, context.spans, context.size, sizeof(Span))
        memset(context.spans, 0, context.size * sizeof(Span))
        cdef const i32* parents
        cdef i32 group, size, start = 0
        for group in range(n_groups):
            parents = split.parents + start
            size = split.ends[group] - start
            start = split.ends[group]
            if not is_useful(context, parents, size):  # only an anchor's total is used, and then it is alone
                context.members[parents[0]].total *= 1 + split.edges[parents[0]].own_delta
                continue
            self.path[2 * depth + 2] = split.edges[parents[0]].production
            self.gather_children(depth, parents, size)
            if not self.solve(depth + 1):
                return False
            self.link_children(depth, parents, size)
        return True

    cdef i32 split_by_production(self, const Context* context, Split* split, i32 position) except -1 nogil:
        """Sort the members whose child is no leaf by its production. Return the number of groups."""
        cdef i32 k, group, size, start = 0, n = context.size
        split.edges = <Edge*>reserve(self.arena, split.edges, n, sizeof(Edge))
        split.groups = <i32*>reserve(self.arena, split.groups, n, sizeof(i32))
        split.ends = <i32*>reserve(self.arena, split.ends, n, sizeof(i32))
        split.parents = <i32*>reserve(self.arena, split.parents, n, sizeof(i32))
        for k in range(n):  # a loop of its own, so that the cache misses overlap
            split.edges[k] = context.members[k].edges[position]
            split.ends[k] = 0
        map_reset(&self.numbers, self.arena, 0)
        for k in range(n):
            split.groups[k] = -1
            if split.edges[k].production != LEAF:
                group = map_add(&self.numbers, self.arena, split.edges[k].production)
                split.groups[k] = group
                split.ends[group] += 1
        for group in range(self.numbers.size):
            size = split.ends[group]
            split.ends[group] = start
            start += size
        for k in range(n):
            group = split.groups[k]
            if group >= 0:
                split.parents[split.ends[group]] = k
                split.ends[group] += 1
        return self.numbers.size

    cdef int gather_children(self, i32 depth, const i32* parents, i32 size) except -1 nogil:
        """Make the next context of these members' distinct children. A query's child is always a query."""
        cdef const Context* context = &self.contexts[depth]
        cdef Context* below = &self.contexts[depth + 1]
        cdef Split* split = &self.splits[depth]
        below.members = <Member*>reserve(self.arena, below.members, size, sizeof(Member))
        split.places = <i32*>reserve(self.arena, split.places, size, sizeof(i32))
        below.size = 0
        below.n_anchors = 0
        below.n_training = 0
        map_reset(&self.numbers, self.arena, size // 4)
        cdef const Edge* edge
        cdef bint is_query
        cdef i32 k, place
        for k in range(size):
            edge = split.edges + parents[k]
            is_query = parents[k] >= context.n_training
            place = map_add(&self.numbers, self.arena, 2 * <i64>edge.child + is_query)
            split.places[k] = place
            if place < below.size:
                below.members[place].needs_own_class = True  # its parents share all of its fragments
                continue
            below.members[place] = Member(
                edges=NULL, total=edge.own_delta, node=edge.child, needs_own_class=False
            )
            below.size += 1
            if not is_query:
                below.n_training += 1
            if parents[k] < context.n_anchors:
                below.n_anchors += 1
        return 0

    cdef int link_children(self, i32 depth, const i32* parents, i32 size) except -1 nogil:
        """Take over the next context's classes, and list each child's for its parents."""
        cdef Context* context = &self.contexts[depth]
        cdef const Context* below = &self.contexts[depth + 1]
        cdef const Family* family = &below.family
        cdef i32 k, place, first_class = context.n_child_classes
        if <i64>first_class + family.n_classes >= MOST_ENTRIES:
            with gil:
                raise MemoryError("the trees share over 2**30 classes of fragments: pass fewer at a time")
        charge(self.meter, ENTRY_STEPS * <double>family.n_entries)
        context.n_child_classes += family.n_classes
        context.child_weights = <double*>reserve(
            self.arena, context.child_weights, context.n_child_classes, sizeof(double)
        )
        cdef i64 n_links = context.n_links + family.n_entries
        context.links = <i32*>reserve(self.arena, context.links, n_links, sizeof(i32))

        # A counting sort, after which child k has the links from ends[k] to ends[k + 1].
        cdef i64* ends = <i64*>reserve(self.arena, self.scratch.ends, below.size + 1, sizeof(i64))
        self.scratch.ends = ends
        memset(ends, 0, (below.size + 1) * sizeof(i64))
        cdef i64 entry, count, start = context.n_links
        for entry in range(family.n_entries):
            ends[family.members[entry] + 1] += 1
        ends[0] = start
        for k in range(1, below.size + 1):
            count = ends[k]
            ends[k] = start
            start += count
        context.n_links = n_links

        cdef const Class* each
        for k in range(family.n_classes):
            each = family.classes + k
            context.child_weights[first_class + k] = each.weight
            for entry in range(each.start, each.start + each.size):
                place = family.members[entry]
                context.links[ends[place + 1]] = first_class + k
                ends[place + 1] += 1
        for k in range(size):
            place = self.splits[depth].places[k]
            context.spans[parents[k]] = Span(start=ends[place], stop=ends[place + 1])
            context.members[parents[k]].total *= 1 + below.members[place].total
        return 0
