"""Distinct subtrees, and the partial tree kernel's Δ for chosen pairs of them with equal labels.

    Δ(x, y) = μ λ² τ if either is a leaf, else μ (λ² + Σ λ^gaps ∏ Δ(children))

partial_delta.pxd evaluates that from the children's Δ, which are found first and remembered.
"""

cimport cython

from kelpy._core.support.budget cimport Budget, charge, check_count
from kelpy._core.subsequences.label_groups cimport (
    Group, Member, groups_add, groups_arrange, groups_reset, member_of
)
from kelpy._core.support.int_map cimport map_add, map_find, map_reset, pair_key
from kelpy._core.support.runtime cimport check_starts, reserve
from kelpy._core.trees.partial_delta cimport make_rule, node_delta

import numpy as np

cdef enum:
    TASK_STEPS = 100
    CHILD_STEPS = 20
    LOOKUP_STEPS = 20
    CELL_STEPS = 2


@cython.final
cdef class Subtrees:
    """An Interner's tuples (children..., label), checked once, with Δ(x, x) for the first `n_training`."""

    def __cinit__(
        self, const i32[::1] words not None, const i64[::1] starts not None, i64 n_training, parameters,
        Budget budget not None,
    ):
        check_tuples(words, starts)
        self.count = starts.shape[0] - 1
        if not 0 <= n_training <= self.count:
            raise ValueError("n_training must count some of the subtrees")
        cdef double[::1] own_deltas = np.empty(n_training)
        self.arrays = words, starts, own_deltas
        self.rule = make_rule(parameters)
        _, _, self.terminal_factor, _ = parameters
        self.n_training = n_training
        self.words = &words[0]
        self.starts = &starts[0]
        self.own_deltas = &own_deltas[0]

        cdef Deltas deltas = Deltas(self, Meter(budget))
        cdef i32 x
        with nogil:
            for x in range(self.n_training):
                self.own_deltas[x] = deltas.between(x, x)
                self.n_known += 1
        deltas.meter.settle()


cdef int check_tuples(const i32[::1] words, const i64[::1] starts) except -1:
    cdef i64 x, k
    check_starts(starts, words.shape[0])
    check_count(starts.shape[0])
    for x in range(starts.shape[0] - 1):
        if starts[x] == starts[x + 1] or words[starts[x + 1] - 1] < 0:
            raise ValueError("every subtree needs a label, which cannot be negative")
        for k in range(starts[x], starts[x + 1] - 1):
            if not 0 <= words[k] < x:
                raise ValueError("children must come before their parents")
    return 0


@cython.final
cdef class Deltas:
    """One thread's memory of Δ."""

    def __cinit__(self, Subtrees subtrees not None, Meter meter not None):
        self.subtrees = subtrees
        self.meter = meter
        self.rule = subtrees.rule
        map_reset(&self.pairs, meter.arena, 0)

    cdef double between(self, i32 x, i32 y) except? -1 nogil:
        cdef Task task
        cdef i64 n_waiting
        if known(self, x, y) == NULL:
            push_task(self, x, y)
        while self.n_tasks:
            n_waiting = self.n_tasks
            task = self.tasks[n_waiting - 1]
            if known(self, task.x, task.y) != NULL:
                self.n_tasks -= 1
                continue
            fill_table(self, task)
            if self.n_tasks == n_waiting:
                evaluate(self, task)
        return known(self, x, y)[0]


cdef inline const double* known(Deltas self, i32 x, i32 y) noexcept nogil:
    """Where Δ(x, y) is, or NULL."""
    if x == y and x < self.subtrees.n_known:
        return self.subtrees.own_deltas + x
    if arity_of(self.subtrees, x) == 0 or arity_of(self.subtrees, y) == 0:
        return &self.rule.leaf
    cdef i32 number = map_find(&self.pairs, pair_key(min(x, y), max(x, y)))
    return NULL if number < 0 else self.values + number


cdef int push_task(Deltas self, i32 x, i32 y) except -1 nogil:
    self.tasks = <Task*>reserve(self.meter.arena, self.tasks, self.n_tasks + 1, sizeof(Task))
    # In one order, so that the rounding does not depend on who asked first.
    self.tasks[self.n_tasks] = Task(min(x, y), max(x, y))
    self.n_tasks += 1
    return 0


cdef int fill_table(Deltas self, Task task) except -1 nogil:
    """Lay out the Δ of the two nodes' distinct children for node_delta. Those not yet known become tasks."""
    cdef i64 k, n = arity_of(self.subtrees, task.x), m = arity_of(self.subtrees, task.y)
    cdef const i32* xs = children_of(self.subtrees, task.x)
    cdef const i32* ys = children_of(self.subtrees, task.y)
    cdef const Member* member
    charge(self.meter, TASK_STEPS + CHILD_STEPS * (n + m))
    self.children = <Child*>reserve(self.meter.arena, self.children, n + m, sizeof(Child))
    self.row_starts = <i64*>reserve(self.meter.arena, self.row_starts, n + 1, sizeof(i64))

    groups_reset(&self.columns, self.meter.arena)
    for k in range(m):
        groups_add(&self.columns, self.meter.arena, ys[k], label_of(self.subtrees, ys[k]), True)
        member = member_of(&self.columns, ys[k])
        self.children[n + k] = Child(member.group, member.rank)
    groups_arrange(&self.columns, self.meter.arena)

    cdef i32 group, row, n_rows
    map_reset(&self.rows, self.meter.arena, 0)
    self.row_starts[0] = 0
    for k in range(n):
        group = map_find(&self.columns.labels, label_of(self.subtrees, xs[k]))
        self.children[k] = Child(group, 0)
        if group >= 0:
            n_rows = self.rows.size
            row = map_add(&self.rows, self.meter.arena, xs[k])
            if row == n_rows:
                fill_row(self, row, xs[k], self.columns.groups[group])
            self.children[k].offset = self.row_starts[row]
    return 0


cdef int fill_row(Deltas self, i32 row, i32 x, Group group) except -1 nogil:
    cdef i64 start = self.row_starts[row]
    cdef const double* value
    cdef i32 k, y
    charge(self.meter, LOOKUP_STEPS * <i64>group.size)
    self.row_starts[row + 1] = start + group.size
    self.table = <double*>reserve(self.meter.arena, self.table, start + group.size, sizeof(double))
    for k in range(group.size):
        y = self.columns.ordered[group.start + k]
        value = known(self, x, y)
        if value == NULL:
            push_task(self, x, y)
        else:
            self.table[start + k] = value[0]
    return 0


cdef int evaluate(Deltas self, Task task) except -1 nogil:
    """Remember the task's Δ, from a table that is complete."""
    cdef i64 n = arity_of(self.subtrees, task.x), m = arity_of(self.subtrees, task.y)
    cdef double n_layers = self.rule.max_length if min(n, m) > self.rule.max_length else 1
    charge(self.meter, TASK_STEPS + n_layers * n * m * <double>CELL_STEPS)
    cdef double value = node_delta(
        &self.rule, self.meter.arena, self.table, self.children, n, self.children + n, m
    )
    cdef i32 number = map_add(&self.pairs, self.meter.arena, pair_key(task.x, task.y))
    check_count(number)
    self.values = <double*>reserve(self.meter.arena, self.values, number + 1, sizeof(double))
    self.values[number] = value
    return 0
