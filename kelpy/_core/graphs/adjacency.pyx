"""Graphs whose arcs can be followed both ways, for distances that ignore direction.

Two nodes have a *link* to each other if an arc joins them. A link has the label of the arc that runs its way.
"""

cimport cython

from kelpy._core.graphs.graph_rows cimport GraphView
from kelpy._core.support.runtime cimport LOOKUP_STEPS, reserve, spend


@cython.final
cdef class Adjacency:
    """It never changes, so threads can share it. Its nodes are numbered through all the graphs."""

    def __cinit__(self, GraphRows rows not None):
        self.rows = rows
        self.arena = Arena()
        self.n_graphs = rows.n_graphs
        self.n_nodes = rows.n_nodes
        self.graphs = <Links*>self.arena.take(rows.n_graphs, sizeof(Links))
        self.owners = <i32*>self.arena.take(rows.n_nodes, sizeof(i32))
        cdef i64* starts = <i64*>self.arena.zeros(rows.n_nodes + 1, sizeof(i64))
        cdef Link* links = <Link*>self.arena.take(2 * rows.n_arcs, sizeof(Link))
        cdef Arena scratch = Arena()
        cdef i32* sources = NULL
        cdef i32* ends = NULL
        cdef const GraphView* view
        cdef i64 g, node
        with nogil:
            for g in range(rows.n_graphs):
                view = rows.views + g
                sources = <i32*>reserve(scratch, sources, view.n_arcs, sizeof(i32))
                ends = <i32*>reserve(scratch, ends, <i64>view.n_nodes + 1, sizeof(i32))
                list_sources(view, sources, ends)
                join(view, sources, ends, starts + view.first_node, links)
                self.graphs[g] = Links(
                    first_node=view.first_node,
                    n_nodes=view.n_nodes,
                    labels=view.labels,
                    starts=starts + view.first_node,
                    links=links,
                )
                for node in range(view.n_nodes):
                    self.owners[view.first_node + node] = g
                self.most_nodes = max(self.most_nodes, view.n_nodes)
                spend(scratch, LOOKUP_STEPS * (<i64>view.n_nodes + view.n_arcs))

    def shells(self, i64 node, i64 radius):
        """Return a list for each distance from the node, up to `radius`, with the labels that lie there."""
        if not 0 <= node < self.n_nodes or radius < 0:
            raise IndexError(f"there is no node {node} with a radius of {radius}")
        cdef const Links* graph = self.graphs + self.owners[node]
        cdef Arena arena = Arena()
        cdef Ball ball
        cdef i64 k
        open_ball(&ball, arena, graph.n_nodes)
        search(&ball, graph, node - graph.first_node, radius)
        shells = [[] for _ in range(ball.depth + 1)]
        for k in range(ball.ends[ball.depth]):
            shells[ball.depths[ball.nodes[k]]].append(graph.labels[ball.nodes[k]])
        return shells


cdef void list_sources(const GraphView* view, i32* sources, i32* ends) noexcept nogil:
    """List the arcs' sources, sorted by target and then by source, and where each target's end."""
    cdef i32 node, arc
    for node in range(view.n_nodes + 1):
        ends[node] = 0
    for arc in range(view.n_arcs):
        ends[view.targets[arc] + 1] += 1
    for node in range(view.n_nodes):
        ends[node + 1] += ends[node]
    for node in range(view.n_nodes):
        for arc in range(view.arcs[node], view.arcs[node + 1]):
            sources[ends[view.targets[arc]]] = node
            ends[view.targets[arc]] += 1


cdef void join(
    const GraphView* view, const i32* sources, const i32* ends, i64* starts, Link* links
) noexcept nogil:
    """Merge each node's targets with its sources. `starts[0]` says where the graph's links begin."""
    cdef i64 at = starts[0]
    cdef i32 node, target, source, arc = 0, back = 0
    for node in range(view.n_nodes):
        while arc < view.arcs[node + 1] or back < ends[node]:
            target = view.targets[arc] if arc < view.arcs[node + 1] else view.n_nodes
            source = sources[back] if back < ends[node] else view.n_nodes
            if source < target:
                links[at] = Link(target=source, label=NO_ARC)
            else:
                links[at] = Link(target=target, label=0 if view.arc_labels == NULL else view.arc_labels[arc])
                arc += 1
            if source <= target:
                back += 1
            at += 1
        starts[node + 1] = at
