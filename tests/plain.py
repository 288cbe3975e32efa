"""Every kernel straight from its definition, one pair at a time: what the fast paths must equal.

Subsequences are enumerated, not found by a dynamic program, so nothing here shares an idea with the core.
"""

import functools
import itertools
import math
from collections import Counter

import numpy as np


def gram(value, X, Y=None):
    Y = X if Y is None else Y
    return np.array([[value(x, y) for y in Y] for x in X], float).reshape(len(X), len(Y))


# Trees


def nodes(tree):
    for child in tree.children:
        yield from nodes(child)
    yield tree


def over_nodes(delta, s, t):
    return sum(delta(x, y) for x in nodes(s) for y in nodes(t))


def subtree(s, t, lam=0.4, include_leaves=True):
    def delta(x, y):
        if x.label != y.label or str(x) != str(y):
            return 0
        return lam ** sum(bool(node.children) for node in nodes(x)) if x.children else lam * include_leaves

    return over_nodes(delta, s, t)


def subset_tree(s, t, lam=0.4, include_leaves=True):
    def delta(x, y):
        if [node.label for node in (x, *x.children)] != [node.label for node in (y, *y.children)]:
            return 0
        if not x.children:
            return lam * include_leaves
        pairs = zip(x.children, y.children, strict=True)
        return lam * math.prod(1 + delta(a, b) for a, b in pairs if a.children and b.children)

    return over_nodes(delta, s, t)


def partial_tree(s, t, lam=0.4, mu=0.4, terminal_factor=1, max_length=None, sigma=None, threshold=0.01):
    """`sigma` takes two different labels, and whether each node is a word."""
    by_id = {id(node): node for tree in (s, t) for node in nodes(tree)}
    our_words, their_words = words(s), words(t)

    @functools.cache
    def delta(x_id, y_id):
        x, y = by_id[x_id], by_id[y_id]
        factor = float(x.label == y.label)
        if sigma and not factor:
            factor = sigma(x.label, y.label, x_id in our_words, y_id in their_words)
        if factor < threshold or factor <= 0:
            return 0
        if not x.children or not y.children:
            return factor * mu * lam**2 * terminal_factor
        total = 0
        for n in range(1, min(len(x.children), len(y.children), max_length or math.inf) + 1):
            for ours, theirs in index_pairs(x.children, y.children, n):
                children = [
                    delta(id(x.children[i]), id(y.children[j])) for i, j in zip(ours, theirs, strict=True)
                ]
                total += lam ** (span(ours) + span(theirs) - 2 * n) * math.prod(children)
        return factor * mu * (lam**2 + total)

    return over_nodes(lambda x, y: delta(id(x), id(y)), s, t)


def words(tree):
    marked = {id(node) for node in nodes(tree) if "::" in node.label and not node.label.startswith("COMP##")}
    return marked or {id(node) for node in nodes(tree) if not node.children}


def lemma_and_tag(word):
    return (*word.removeprefix("LEX##").rsplit("::", 1), "")[:2]


def unit(vectors, word):
    table, lemma = dict(zip(vectors.words, vectors.matrix.astype(float), strict=True)), lemma_and_tag(word)[0]
    found = [table[key] for key in (word.removeprefix("LEX##"), lemma, lemma.lower()) if key in table]
    return found[0] / np.linalg.norm(found[0]) if found else None


def cosine(u, v):
    return 0 if u is None or v is None else max(0, u @ v / np.linalg.norm(u) / np.linalg.norm(v))


def same_lemma(a, b, a_is_word, b_is_word):
    return float(a_is_word and b_is_word and lemma_and_tag(a)[0] == lemma_and_tag(b)[0])


def lexical(vectors, same_pos=True, ignore_pos=False):
    def sigma(a, b, a_is_word, b_is_word):
        if ignore_pos and same_lemma(a, b, a_is_word, b_is_word):
            return 1
        if not (a_is_word and b_is_word) or (same_pos and lemma_and_tag(a)[1] != lemma_and_tag(b)[1]):
            return 0
        return cosine(unit(vectors, a), unit(vectors, b))

    return functools.cache(sigma)


def compositional(vectors, operator="sum", same_pos=True, same_relation=False, smooth_words=True):
    def parts(label):
        relation, _, both = label.removeprefix("COMP##").removesuffix(">").partition("<")
        head, modifier = both.split(",")
        h, m = unit(vectors, head), unit(vectors, modifier)
        h, m = m if h is None else h, h if m is None else m
        composed = None
        if h is not None:
            composed = {"sum": h + m, "product": h * m, "dilation": (h @ h) * h + (h @ m) * m}[operator]
        return relation, (lemma_and_tag(head)[1], lemma_and_tag(modifier)[1]), composed

    def sigma(a, b, a_is_word, b_is_word):
        if not (a.startswith("COMP##") and b.startswith("COMP##")):
            return smooth_words * lexical(vectors, same_pos)(a, b, a_is_word, b_is_word)
        ours, theirs = parts(a), parts(b)
        if (same_relation and ours[0] != theirs[0]) or (same_pos and ours[1] != theirs[1]):
            return 0
        return cosine(ours[2], theirs[2])

    return functools.cache(sigma)


# Sequences


def index_pairs(s, t, n):
    return itertools.product(
        itertools.combinations(range(len(s)), n), itertools.combinations(range(len(t)), n)
    )


def span(indices):
    return indices[-1] - indices[0] + 1


def agreement(a, b):
    a, b = (token if isinstance(token, tuple) else (token,) for token in (a, b))
    return sum(x is not None and y is not None and str(x) == str(y) for x, y in zip(a, b, strict=False))


def common_subsequences(s, t, n, lam, to_the_end=False):
    c, total = [[agreement(a, b) for b in t] for a in s], 0
    for ours, theirs in index_pairs(s, t, n):
        if matches := math.prod(c[i][j] for i, j in zip(ours, theirs, strict=True)):
            spans = len(s) - ours[0] + len(t) - theirs[0] if to_the_end else span(ours) + span(theirs)
            total += matches * lam**spans
    return total


def sequence(s, t, lam=0.75, min_length=1, max_length=4):
    return sum(common_subsequences(s, t, n, lam) for n in range(min_length, max_length + 1))


def relation(s, t, lam=0.75, max_length=4, adjacent=True):
    def split(r):
        marks = sorted(
            zip([r.first_span, r.second_span], r.entities or "ee", strict=True), key=lambda m: m[0]
        )
        ((a, b), first), ((c, d), second) = marks
        return r.tokens[:a], first, r.tokens[b:c], second, r.tokens[d:][::-1]

    (s_fore, x1, s_between, x2, s_after), (t_fore, y1, t_between, y2, t_after) = split(s), split(t)
    factor = agreement(x1, y1) * agreement(x2, y2) * lam ** (len(s_between) + len(t_between) + 4)
    total = factor if adjacent and not s_between and not t_between else 0
    for i in range(1, max_length + 1):
        around = sum(
            common_subsequences(s_fore, t_fore, j, lam, True)
            + common_subsequences(s_after, t_after, j, lam, True)
            for j in range(1, max_length - i + 1)
        )
        total += common_subsequences(s_between, t_between, i, 1) * factor * (1 + around)
    return total


# Graphs


def arcs(graph):
    n = graph.n_edges
    weights = [1] * n if graph.weights is None else graph.weights
    for (u, v), label, weight in zip(
        graph.edges.tolist(), graph.edge_labels or [""] * n, weights, strict=True
    ):
        yield u, v, label, weight
        if not graph.directed and u != v:
            yield v, u, label, weight


@functools.cache
def path_features(graph, lengths):
    distances = np.full((graph.n_nodes,) * 2, np.inf)
    for u, v, _, weight in arcs(graph):
        distances[u, v] = weight
    for k in range(graph.n_nodes):
        distances = np.minimum(distances, distances[:, [k]] + distances[k])
    features = Counter()
    for u, v in itertools.permutations(range(graph.n_nodes), 2):
        ends, distance = (graph.node_labels[u], graph.node_labels[v]), float(f"{distances[u, v]:.9g}")
        if distance < math.inf:
            features.update({(*ends, distance): 1} if lengths == "match" else {ends: distance})
    return features


def shortest_path(g, h, lengths="match"):
    return linear(path_features(g, lengths), path_features(h, lengths))


@functools.cache
def subtree_features(graph, n_iter, edge_labels):
    labels = [repr(label) for label in graph.node_labels]
    features = Counter((0, label) for label in labels)
    for k in range(1, n_iter + 1):
        around = [[] for _ in labels]
        for u, v, label, _ in arcs(graph):
            around[u].append(f"{labels[v]}/{label * edge_labels!r}")
        labels = [f"{label}({' '.join(sorted(near))})" for label, near in zip(labels, around, strict=True)]
        features.update((k, label) for label in labels)
    return features


def weisfeiler_lehman(g, h, n_iter=5, edge_labels=False):
    return linear(subtree_features(g, n_iter, edge_labels), subtree_features(h, n_iter, edge_labels))


# Vectors, compositions, pairs and sets


def linear(x, y):
    if isinstance(x, dict):
        return sum(value * y.get(name, 0) for name, value in x.items())
    x, y = (v.toarray().ravel() if hasattr(v, "toarray") else v for v in (x, y))
    return sum(a * b for a, b in zip(x, y, strict=True))


def normalized(k):
    return lambda x, y: k(x, y) / math.sqrt(k(x, x) * k(y, y)) if min(k(x, x), k(y, y)) > 0 else 0


def rbf(k, gamma):
    return lambda x, y: math.exp(-gamma * max(0, k(x, x) + k(y, y) - 2 * k(x, y)))


def tanimoto(k):
    def value(x, y):
        union = k(x, x) + k(y, y) - k(x, y)
        return k(x, y) / union if union > 0 else 0

    return value


def intersection(count):
    """`count` gives a sample's features as a mapping."""

    def value(x, y):
        theirs = count(y)
        return sum(min(ours, theirs.get(feature, 0)) for feature, ours in count(x).items())

    return value


def on_pairs(k, formula, intra_pair=False):
    def value(a, b):
        (a1, a2), (b1, b2) = a, b
        return formula(k(a1, b1), k(a2, b2), k(a1, b2), k(a2, b1)) + intra_pair * k(a1, a2) * k(b1, b2)

    return value


def on_sets(k, average=False):
    return lambda a, b: sum(k(x, y) for x in a for y in b) / (max(1, len(a) * len(b)) if average else 1)


def latent(k, training, n_components):
    values, vectors = np.linalg.eigh(gram(k, training))
    weights = vectors[:, -n_components:] / values[-n_components:] ** 0.5
    return lambda x, y: (gram(k, [x], training) @ weights @ (gram(k, [y], training) @ weights).T).item()
