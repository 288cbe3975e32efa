"""The partial tree kernel's features for distinct subtrees: Δ(x, y) = φ(x) · φ(y), for equal labels.

    φ_∅(x) = √μ λ, or τ times that for a leaf
    φ_u(x) = √μ Σ_I λ^gaps(I) ∏ₖ φ_uₖ(child Iₖ of x), for each word u of the children's features

That is a subsequence step, whose items are children. A leaf keeps μ λ² τ (1 − τ) as a private feature.

A context is some distinct subtrees with one label. Their children, grouped by label, are its own contexts,
and so on down, until one training subtree is left. The features of a context need to tell only its members
apart, so far more of them merge, or become private, than among all the subtrees with that label.
"""

cimport cython
from libc.math cimport sqrt
from libc.string cimport memcpy

from kelpy._core.support.budget cimport Budget, Meter, charge
from kelpy._core.subsequences.label_groups cimport (
    Group, Groups, Member, groups_add, groups_arrange, groups_reset, member_of, place_of
)
from kelpy._core.subsequences.row_stack cimport RowStack
from kelpy._core.subsequences.step cimport Pair, Step
from kelpy._core.subsequences.subtrees cimport Deltas, Subtrees, arity_of, children_of, label_of
from kelpy._core.support.runtime cimport check_indices, i32, i64, reserve

cdef enum:
    CONTEXT_STEPS = 100
    CHILD_STEPS = 25


cdef struct Context:
    i64 start  # of its subtrees in `members`
    i32 size
    i32 n_training  # the first ones; the others are passengers
    bint is_open  # its children's contexts have been pushed
    i64 first_row  # of their results
    i32 first_column


def features(Subtrees subtrees not None, const i64[::1] chosen not None, Budget budget not None):
    """Return a row for each chosen subtree. They must be in order of label, and then of number."""
    check_indices(chosen, subtrees.count)
    cdef Descent descent = Descent(subtrees, Meter(budget))
    cdef i64 start = 0, stop
    cdef i32 label
    with nogil:
        while start < chosen.shape[0]:
            label = label_of(subtrees, chosen[start])
            stop = start + 1
            while stop < chosen.shape[0] and label_of(subtrees, chosen[stop]) == label:
                if chosen[stop] <= chosen[stop - 1]:
                    raise ValueError("the subtrees of a label must be in order")
                stop += 1
            descent.run(&chosen[start], stop - start)
            start = stop
    descent.meter.settle()
    return descent.rows


@cython.final
@cython.internal
cdef class Descent:
    cdef Subtrees subtrees
    cdef Meter meter
    cdef RowStack rows  # the results of the contexts that are done, until their parent is
    cdef Step step
    cdef Deltas deltas
    cdef Groups children
    cdef Context* contexts
    cdef i64 n_contexts
    cdef i32* members
    cdef double inner_feature  # φ_∅
    cdef double leaf_feature

    def __cinit__(self, Subtrees subtrees not None, Meter meter not None):
        self.subtrees = subtrees
        self.meter = meter
        self.rows = RowStack(meter)
        self.step = Step(self.rows, subtrees.rule.lam, sqrt(subtrees.rule.mu), 0, subtrees.rule.max_length)
        self.deltas = Deltas(subtrees, meter)
        self.inner_feature = sqrt(subtrees.rule.mu) * subtrees.rule.lam
        self.leaf_feature = self.inner_feature * subtrees.terminal_factor

    cdef int run(self, const i64* chosen, i32 size) except -1 nogil:
        """Push the rows of one label's subtrees."""
        cdef i32 k, n_training = 0
        cdef Context* top
        for k in range(size):
            if chosen[k] < self.subtrees.n_training:
                n_training += 1
        cdef i32* members = self.push(size, n_training)
        for k in range(size):
            members[k] = chosen[k]
        while self.n_contexts:
            top = self.contexts + self.n_contexts - 1
            if top.is_open:
                self.close(top[0])
                self.n_contexts -= 1
            else:
                top.is_open = True
                top.first_row = self.rows.n_rows
                top.first_column = self.rows.n_columns
                self.open(top[0])
        return 0

    cdef i32* push(self, i32 size, i32 n_training) except NULL nogil:
        """Push a context, and return the room for its subtrees."""
        cdef i64 start = 0, n = self.n_contexts
        if n:
            start = self.contexts[n - 1].start + self.contexts[n - 1].size
        charge(self.meter, CONTEXT_STEPS + <i64>size)
        self.members = <i32*>reserve(self.meter.arena, self.members, start + size, sizeof(i32))
        self.contexts = <Context*>reserve(self.meter.arena, self.contexts, n + 1, sizeof(Context))
        self.contexts[n] = Context(start, size, n_training, is_open=False, first_row=0, first_column=0)
        self.n_contexts += 1
        return self.members + start

    cdef int open(self, Context context) except -1 nogil:
        """Push the children's contexts, last first, so that their rows come in order."""
        cdef Group group
        cdef i32 k
        if context.n_training < 2:
            return 0
        self.group_children(context)
        for k in reversed(range(self.children.labels.size)):
            group = self.children.groups[k]
            memcpy(
                self.push(group.size, group.n_training),
                self.children.ordered + group.start,
                group.size * sizeof(i32),
            )
        return 0

    cdef int group_children(self, Context context) except -1 nogil:
        cdef i32 k, j, subtree, child, label
        groups_reset(&self.children, self.meter.arena)
        for k in range(context.size):
            subtree = self.members[context.start + k]
            charge(self.meter, CHILD_STEPS * (1 + <i64>arity_of(self.subtrees, subtree)))
            for j in range(arity_of(self.subtrees, subtree)):
                child = children_of(self.subtrees, subtree)[j]
                label = label_of(self.subtrees, child)
                groups_add(&self.children, self.meter.arena, child, label, k < context.n_training)
        return groups_arrange(&self.children, self.meter.arena)

    cdef int close(self, Context context) except -1 nogil:
        """Replace the children's rows by the context's own."""
        cdef const i32* members = self.members + context.start
        cdef bint has_children = context.n_training >= 2
        cdef Pair* pair
        cdef i32 k
        if has_children:
            self.group_children(context)  # again, as the contexts below have used the groups since
        self.step.begin(context.first_row, context.first_column)
        for k in range(context.size):
            if arity_of(self.subtrees, members[k]) == 0:
                self.step.add_owner(members[k], self.leaf_feature, self.subtrees.terminal_factor < 1)
            else:
                self.step.add_owner(members[k], self.inner_feature, False)
                if has_children:
                    self.add_children(members[k], context.first_row)
        self.step.find(context.n_training, label_of(self.subtrees, members[0]))
        for k in range(self.step.n_pairs):
            pair = self.step.pairs + k
            pair.value = self.deltas.between(members[pair.owner], members[pair.training_owner])
        return self.step.finish()

    cdef int add_children(self, i32 subtree, i64 first_row) except -1 nogil:
        cdef const Member* member
        cdef i32 j
        for j in range(arity_of(self.subtrees, subtree)):
            member = member_of(&self.children, children_of(self.subtrees, subtree)[j])
            self.step.add_item(-1 if member == NULL else first_row + place_of(&self.children, member))
        return 0
