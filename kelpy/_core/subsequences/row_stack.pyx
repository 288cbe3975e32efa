"""A sparse matrix that grows and shrinks at its end, and the names of its columns."""

cimport cython

from kelpy._core.support.budget cimport check_count
from kelpy._core.support.runtime cimport reserve

import numpy as np

from kelpy._memory import require_memory


@cython.final
cdef class RowStack:
    def __cinit__(self, Meter meter not None):
        self.meter = meter
        self.starts = <i64*>meter.arena.zeros(1, sizeof(i64))
        self.entries = <Entry*>meter.arena.take(1, sizeof(Entry))

    cdef int push_row(self, i64 size) except -1 nogil:
        """The caller sets its entries."""
        cdef i64 end = self.starts[self.n_rows] + size
        self.starts = <i64*>reserve(self.meter.arena, self.starts, self.n_rows + 2, sizeof(i64))
        self.entries = <Entry*>reserve(self.meter.arena, self.entries, end, sizeof(Entry))
        self.n_rows += 1
        self.starts[self.n_rows] = end
        return 0

    cdef i32 push_column(self, i32 name) except -1 nogil:
        check_count(self.n_columns)
        self.names = <i32*>reserve(self.meter.arena, self.names, self.n_columns + 1, sizeof(i32))
        self.names[self.n_columns] = name
        self.n_columns += 1
        return self.n_columns - 1

    cdef i32 push_link(self, i32 shorter, i32 last) except -1 nogil:
        check_count(self.n_links)
        self.links = <Link*>reserve(self.meter.arena, self.links, self.n_links + 1, sizeof(Link))
        self.links[self.n_links] = Link(shorter, last)
        self.n_links += 1
        return self.n_links - 1

    def arrays(self):
        """Return copies: SciPy's (values, columns, starts), the columns' names, and the links."""
        cdef i64 k, n_entries = self.starts[self.n_rows]
        require_memory(12 * n_entries + 8 * <i64>self.n_links, "these features", "pass fewer samples")
        values = np.empty(n_entries)
        columns = np.empty(n_entries, np.int32)
        starts = np.empty(self.n_rows + 1, np.int64)
        names = np.empty(self.n_columns, np.int32)
        links = np.empty((self.n_links, 2), np.int32)
        cdef double[::1] value_view = values
        cdef i32[::1] column_view = columns, name_view = names
        cdef i64[::1] start_view = starts
        cdef i32[:, ::1] link_view = links
        with nogil:
            for k in range(n_entries):
                value_view[k] = self.entries[k].value
                column_view[k] = self.entries[k].index
            for k in range(self.n_rows + 1):
                start_view[k] = self.starts[k]
            for k in range(self.n_columns):
                name_view[k] = self.names[k]
            for k in range(self.n_links):
                link_view[k, 0] = self.links[k].shorter
                link_view[k, 1] = self.links[k].last
        return (values, columns, starts), names, links
