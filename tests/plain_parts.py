"""Each sample's features by name, listed one by one, to check what an explanation gives each of them."""

import collections
import itertools


def subsequences(tokens, lam, min_length, max_length):
    features = collections.Counter()
    for length in range(min_length, max_length + 1):
        for places in itertools.combinations(range(len(tokens)), length):
            features[" ".join(tokens[k] for k in places)] += lam ** (places[-1] - places[0] + 1)
    return features


def fragments_at(node):
    """Those that start at an inner node, each with its number of productions."""
    choices = [
        [(child.label, 0), *(fragments_at(child) if child.children else [])] for child in node.children
    ]
    return [
        (f"({node.label} {' '.join(text for text, _ in below)})", 1 + sum(size for _, size in below))
        for below in itertools.product(*choices)
    ]


def fragment_scores(tree, others, weights, lam):
    """What the tree's fragments add to Σ weights[i] K(tree, others[i]), without the leaves.

    Those of one node that occur at the same places are summed, under the name of the largest.
    """
    places = collections.defaultdict(list)
    for owner, other in enumerate(others):
        for place, node in enumerate(other.subtrees()):
            for text, _ in fragments_at(node) if node.children else []:
                places[text].append((owner, place))
    scores = collections.Counter()
    for node in tree.subtrees():
        classes = collections.defaultdict(list)
        for text, size in fragments_at(node) if node.children else []:
            classes[tuple(places[text])].append((size, text))
        for own, members in classes.items():
            weight = sum(lam**size for size, _ in members)
            scores[max(members)[1]] += weight * sum(weights[owner] for owner, _ in own)
    return scores
