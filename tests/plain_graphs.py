"""The neighbourhood pairs and GraphHopper kernels, straight from their definitions."""

import functools
import itertools
import math
from collections import Counter, defaultdict

import numpy as np
from plain import arcs, linear
from scipy.sparse.csgraph import shortest_path


def distances(graph, directed):
    adjacency = np.zeros((graph.n_nodes,) * 2)
    for u, v, _, _ in arcs(graph):
        adjacency[u, v] = 1
    return shortest_path(adjacency, directed=directed) if graph.n_nodes else adjacency


@functools.cache
def pair_features(graph, radius, distance, edge_labels):
    d = distances(graph, directed=False).tolist()
    nodes, labels, all_arcs = range(graph.n_nodes), graph.node_labels, list(arcs(graph))

    @functools.cache
    def code(v, r):
        ball = [u for u in nodes if d[v][u] <= r]
        name = {u: repr((d[v][u], sorted((d[u][w], labels[w]) for w in ball))) for u in ball}
        inside = [
            (name[a], name[b], label * edge_labels) for a, b, label, _ in all_arcs if {a, b} <= name.keys()
        ]
        return repr((name[v], sorted(inside)))

    blocks = defaultdict(Counter)
    for r, u, v in itertools.product(range(radius + 1), nodes, nodes):
        if d[u][v] <= distance:
            blocks[r, d[u][v]][code(u, r), code(v, r)] += 1
    norms = {at: math.hypot(*block.values()) for at, block in blocks.items()}
    return {(at, key): n / norms[at] for at, block in blocks.items() for key, n in block.items()}


def neighborhood_pairs(g, h, radius=3, distance=4, edge_labels=True):
    return linear(*(pair_features(graph, radius, distance, edge_labels) for graph in (g, h)))


@functools.cache
def hop_counts(graph):
    """It lists every shortest path."""
    d = distances(graph, directed=True)
    counts = [Counter() for _ in range(graph.n_nodes)]
    paths = [[node] for node in range(graph.n_nodes)]
    all_arcs = list(arcs(graph))
    for path in paths:
        for position, node in enumerate(path):
            counts[node][position, len(path) - 1] += 1
        paths += [[*path, v] for u, v, _, _ in all_arcs if u == path[-1] and d[path[0], v] == len(path)]
    return counts


def graph_hopper(g, h, gamma=None):
    total = 0.0
    for (v, ours), (w, theirs) in itertools.product(enumerate(hop_counts(g)), enumerate(hop_counts(h))):
        x, y = g.node_vectors[v], h.node_vectors[w]
        total += linear(ours, theirs) * (x @ y if gamma is None else math.exp(-gamma * sum((x - y) ** 2)))
    return total
