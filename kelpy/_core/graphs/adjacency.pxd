from kelpy._core.graphs.graph_rows cimport GraphRows
from kelpy._core.support.runtime cimport Arena, i32, i64

cdef enum:
    NO_ARC = -1  # the label of a link that only an arc in the other direction makes
    UNREACHED = 1 << 30  # as a depth. No graph has so many nodes


cdef struct Link:
    i32 target
    i32 label


cdef struct Links:
    # One graph's.
    i32 first_node  # among the nodes of all the graphs
    i32 n_nodes
    const i32* labels
    const i64* starts  # node v has the links links[starts[v]] .. links[starts[v + 1]]
    const Link* links


cdef class Adjacency:
    cdef GraphRows rows
    cdef Arena arena
    cdef Links* graphs
    cdef i32* owners  # each node's graph
    cdef i64 n_graphs
    cdef i64 n_nodes
    cdef i64 most_nodes  # of one graph


cdef struct Ball:
    # The nodes around a centre, by their distance from it.
    i32* nodes
    i32* ends  # of each depth's nodes, among those
    i32* depths  # of all the graph's nodes
    i32 depth  # the greatest so far


cdef inline int open_ball(Ball* ball, Arena arena, i64 most_nodes) except -1 nogil:
    cdef i64 node
    ball.nodes = <i32*>arena.take(most_nodes + 1, sizeof(i32))  # one more, for the write that is not kept
    ball.ends = <i32*>arena.zeros(most_nodes + 1, sizeof(i32))
    ball.depths = <i32*>arena.take(most_nodes, sizeof(i32))
    ball.depth = 0
    for node in range(most_nodes):
        ball.depths[node] = UNREACHED
    return 0


cdef inline i64 search(Ball* ball, const Links* graph, i32 centre, i64 radius) noexcept nogil:
    """Replace the ball by another. Return the steps that it took."""
    cdef i32* nodes = ball.nodes
    cdef i32* depths = ball.depths
    cdef i64 k, link, n_links = 0
    cdef i32 target, depth = 0, first = 0, size = 1
    for k in range(ball.ends[ball.depth]):
        depths[nodes[k]] = UNREACHED
    nodes[0] = centre
    depths[centre] = 0
    ball.ends[0] = 1
    while depth < radius:
        for k in range(first, ball.ends[depth]):
            for link in range(graph.starts[nodes[k]], graph.starts[nodes[k] + 1]):
                target = graph.links[link].target
                nodes[size] = target  # always written, and kept only if new: a branch would mispredict
                size += depths[target] == UNREACHED
                depths[target] = min(depths[target], depth + 1)
            n_links += graph.starts[nodes[k] + 1] - graph.starts[nodes[k]]
        first = ball.ends[depth]
        if size == first:
            break
        depth += 1
        ball.ends[depth] = size
    ball.depth = depth
    return n_links + size


cdef inline i32 size_within(const Ball* ball, i64 radius) noexcept nogil:
    return ball.ends[min(radius, ball.depth)]
