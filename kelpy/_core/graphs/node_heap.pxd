# The queue of Dijkstra's search: a binary heap with the nearest node on top.

from kelpy._core.support.runtime cimport i64


cdef struct Queued:
    double distance
    i64 node


cdef inline void push(Queued* heap, i64 size, Queued item) noexcept nogil:
    """Add to a heap of `size` items."""
    cdef i64 parent, at = size
    while at > 0:
        parent = (at - 1) // 2
        if heap[parent].distance <= item.distance:
            break
        heap[at] = heap[parent]
        at = parent
    heap[at] = item


cdef inline Queued pop(Queued* heap, i64 size) noexcept nogil:
    """Take the nearest from a heap of `size` items."""
    cdef i64 child = 1, at = 0, n_left = size - 1
    cdef Queued top = heap[0], last = heap[n_left]
    while child < n_left:
        if child + 1 < n_left:
            # The nearer of the two children, without a branch that would mispredict half the time.
            child += heap[child + 1].distance < heap[child].distance
        if heap[child].distance >= last.distance:
            break
        heap[at] = heap[child]
        at = child
        child = 2 * at + 1
    heap[at] = last
    return top
