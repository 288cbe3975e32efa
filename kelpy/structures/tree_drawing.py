"""Lays a flat tree out on the page, for notebooks and for `kelpy.plot`."""

from html import escape
from typing import NamedTuple

MOST_NODES_DRAWN = 400


class Layout(NamedTuple):
    """Each node's centre, in characters from the left; its depth; and its parent, or -1."""

    centres: list[float]
    depths: list[int]
    parents: list[int]
    width: float


def lay_out(labels: tuple[str, ...], arities: bytes) -> Layout:
    n = len(labels)
    parents, widths, below, stack = [-1] * n, [0.0] * n, [0.0] * n, list[int]()
    for node, arity in enumerate(memoryview(arities).cast("i")):
        for _ in range(arity):
            child = stack.pop()
            parents[child] = node
            below[node] += widths[child]
        widths[node] = max(len(labels[node]) + 2, below[node])
        stack.append(node)
    centres, depths, right_edges = [0.0] * n, [0] * n, [0.0] * n
    for node in reversed(range(n)):
        right = widths[node]
        if (parent := parents[node]) >= 0:
            right, depths[node] = right_edges[parent], depths[parent] + 1
            right_edges[parent] -= widths[node]
        centres[node] = right - widths[node] / 2
        right_edges[node] = centres[node] + below[node] / 2
    return Layout(centres, depths, parents, widths[-1])


def tree_svg(labels: tuple[str, ...], arities: bytes) -> str | None:
    """A drawing, or None for a tree too large to read in one."""
    if len(labels) > MOST_NODES_DRAWN:
        return None
    layout = lay_out(labels, arities)
    points = [(7.5 * centre, 16 + 40 * depth) for centre, depth in zip(*layout[:2], strict=True)]
    parts = []
    for label, (x, y), parent in zip(labels, points, layout.parents, strict=True):
        printable = "".join(c if c.isprintable() else "\ufffd" for c in label)
        parts.append(f'<text x="{x:g}" y="{y}">{escape(printable)}</text>')
        if parent >= 0:
            parts.append(f'<path d="M{points[parent][0]:g} {y - 35}L{x:g} {y - 13}" stroke="gray"/>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{7.5 * layout.width:g}" '
        f'height="{24 + 40 * max(layout.depths)}" font-family="monospace" font-size="12" '
        f'text-anchor="middle" fill="currentColor">{"".join(parts)}</svg>'
    )
