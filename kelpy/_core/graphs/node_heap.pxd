# The queue of Dijkstra's search: a binary heap with the nearest node on top.

from kelpy._core.support.runtime cimport i64


cdef struct Queued:
    double distance
    i64 node


cdef inline void push(Queued* heap, i64 at, Queued item) noexcept nogil:
    while at and heap[(at - 1) // 2].distance > item.distance:
        heap[at], at = heap[(at - 1) // 2], (at - 1) // 2
    heap[at] = item


cdef inline Queued pop(Queued* heap, i64 size) noexcept nogil:
    cdef Queued top = heap[0], last = heap[size - 1]
    cdef i64 child = 1, at = 0
    while child < size - 1:
        child += child + 2 < size and heap[child + 1].distance < heap[child].distance
        if heap[child].distance >= last.distance:
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = last
    return top
