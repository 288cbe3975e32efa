"""The one list of kernels, each with its plain definition. A new kernel is tested by adding it here."""

import math
import random
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import plain
import plain_contextual
import plain_graphs
import plain_kmers
import plain_soft
import samples
from samples import VECTORS
from scipy import sparse

import kelpy


class Case(NamedTuple):
    kernel: kelpy.Kernel
    definition: Callable
    sample: Callable
    definite: bool = True
    has_spec: bool = True


def direct(cls, definition, sample, definite=True, **parameters):
    return Case(cls(**parameters), partial(definition, **parameters), sample, definite)


PARTIAL = {"lam": 0.6, "mu": 0.35, "terminal_factor": 0.8}
LEAFY = PARTIAL | {"terminal_factor": 2.5}


def smoothed(similarity, sigma, sample, has_spec=False, **parameters):
    parameters = LEAFY | {"threshold": 0.15} | parameters
    kernel = kelpy.SmoothedPartialTreeKernel(similarity=similarity, **parameters)
    return Case(kernel, partial(plain.partial_tree, sigma=sigma, **parameters), sample, False, has_spec)


def lexical(sample=samples.marked_tree, max_length=None, **options):
    similarity = kelpy.LexicalSimilarity(VECTORS, **options)
    return smoothed(similarity, plain.lexical(VECTORS, **options), sample, max_length=max_length)


def composed(**options):
    similarity = kelpy.CompositionalSimilarity(VECTORS, **options)
    return smoothed(similarity, plain.compositional(VECTORS, **options), samples.marked_tree)


def contextual(sample, same_pos=True, **parameters):
    parameters = LEAFY | {"threshold": 0.15} | parameters
    kernel = kelpy.SmoothedPartialTreeKernel(similarity=kelpy.ContextualSimilarity(same_pos), **parameters)
    definition = partial(plain_contextual.partial_tree, same_pos=same_pos, **parameters)
    return Case(kernel, definition, partial(plain_contextual.with_random_vectors, sample), False)


def sets_of(case):
    def sample(rng):
        return samples.many(case.sample, rng, rng.randint(0, 3))

    return Case(kelpy.SetKernel(case.kernel), plain.on_sets(case.definition), sample, case.definite)


def shared_letters(a, b, *are_words):
    return len(set(a) & set(b)) / len(set(a) | set(b))


def soft(similarity, c, sample, has_spec=False, **parameters):
    kernel = kelpy.SequenceKernel(similarity=similarity, **parameters)
    return Case(kernel, partial(plain_soft.sequence, c=c, **parameters), sample, False, has_spec)


BASE, base = kelpy.SubSetTreeKernel(lam=0.7), partial(plain.subset_tree, lam=0.7)


def on_pairs(cls, formula, definite=True, **parameters):
    definition = plain.on_pairs(base, formula, parameters.get("intra_pair", False))
    return Case(cls(BASE, **parameters), definition, samples.pair, definite)


def mixed(x, y):
    trees = plain.normalized(base)(x["tree"], y["tree"])
    words = plain.sequence(x["words"], y["words"], lam=0.55) * plain.linear(x["bow"], y["bow"])
    return 0.3 * trees + 1.7 * words + plain.weisfeiler_lehman(x["graph"], y["graph"], 2) ** 2


def semantic(matrix, sample, terms=None):
    def image(x):
        return matrix @ np.array([x.get(term, 0) for term in terms] if terms else x)

    kernel = kelpy.SemanticKernel(proximity=matrix, terms=terms)
    return Case(kernel, lambda x, y: image(x) @ image(y), sample, has_spec=False)


def latent(kernel, definition, sample):
    training = samples.many(sample, random.Random(5), 9)
    fitted = kelpy.LatentSemanticKernel(kernel, n_components=3).fit(training)
    return Case(fitted, plain.latent(definition, training, 3), sample, has_spec=False)


class Overlap(kelpy.Kernel):
    """A user's own kernel."""

    def __init__(self, scale=1.0):
        self.scale = scale

    def value(self, x, y):
        return self.scale * len(set(x) & set(y))


class Places(kelpy.FeatureKernel):
    """A user's own features."""

    def __init__(self, decay=1.0):
        self.decay = decay

    def count(self, sample):
        return {(place, token): self.decay**place for place, token in enumerate(sample)}


def same_places(x, y):
    return sum(0.8 ** (2 * place) for place in range(min(len(x), len(y))) if x[place] == y[place])


CASES = {
    "subtree": direct(kelpy.SubTreeKernel, plain.subtree, samples.tree, lam=0.7),
    "subtree-no-leaves": direct(
        kelpy.SubTreeKernel, plain.subtree, samples.tree, lam=0.7, include_leaves=False
    ),
    "subset": Case(BASE, base, samples.tree),
    "subset-no-leaves": direct(
        kelpy.SubSetTreeKernel, plain.subset_tree, samples.tree, lam=0.3, include_leaves=False
    ),
    "partial": direct(kelpy.PartialTreeKernel, plain.partial_tree, samples.tree, lam=0.6, mu=0.35),
    "partial-leafy": direct(kelpy.PartialTreeKernel, plain.partial_tree, samples.tree, False, **LEAFY),
    **{
        f"partial-max-{n}": direct(
            kelpy.PartialTreeKernel, plain.partial_tree, samples.tree, False, max_length=n, **PARTIAL
        )
        for n in (1, 2, 3)
    },
    "smoothed-none": smoothed(None, None, samples.marked_tree, True),
    "smoothed-lemma": smoothed(
        kelpy.ExactSimilarity(ignore_pos=True), plain.same_lemma, samples.marked_tree, True
    ),
    "smoothed-function": smoothed(shared_letters, shared_letters, samples.penn_tree),
    "lexical": lexical(),
    "lexical-max-2": lexical(max_length=2),
    "lexical-any-pos": lexical(same_pos=False),
    "lexical-lemma": lexical(ignore_pos=True),
    "lexical-penn": lexical(samples.penn_tree),
    "contextual": contextual(samples.marked_tree),
    "contextual-any-pos": contextual(samples.marked_tree, same_pos=False, max_length=2, threshold=0),
    "set-contextual": sets_of(contextual(samples.penn_tree)),
    "composed-sum": composed(),
    "composed-product": composed(operator="product", same_pos=False, smooth_words=False),
    "composed-dilation": composed(operator="dilation", same_pos=False, same_relation=True),
    "sequence": direct(kelpy.SequenceKernel, plain.sequence, samples.sequence, lam=0.6, max_length=3),
    "string": direct(
        kelpy.SequenceKernel, plain.sequence, samples.text, lam=0.45, min_length=2, max_length=5
    ),
    "tagged": direct(kelpy.SequenceKernel, plain.sequence, samples.tagged_sequence, lam=0.8),
    "soft-function": soft(
        plain_soft.by_slots, plain_soft.by_slots, samples.tagged_sequence, lam=0.8, max_length=3
    ),
    "soft-vectors": soft(VECTORS, plain_soft.cosine(VECTORS), samples.words, lam=0.6),
    "soft-substitution": soft(
        kelpy.substitution_similarity(plain_soft.SCORES, 3),
        plain_soft.substitution(plain_soft.SCORES, 3),
        samples.text,
        True,
        lam=0.45,
        min_length=2,
        max_length=3,
    ),
    "gapped": direct(kelpy.GappedKmerKernel, plain_kmers.gapped, samples.bases, length=5, n_informative=3),
    "gapped-strands": direct(
        kelpy.GappedKmerKernel,
        plain_kmers.gapped,
        samples.bases,
        length=4,
        n_informative=2,
        reverse_complement=True,
    ),
    "gapped-tokens": direct(
        kelpy.GappedKmerKernel, plain_kmers.gapped, samples.sequence, length=3, n_informative=2
    ),
    "mismatch-dna": direct(
        kelpy.MismatchKernel, plain_kmers.mismatch, samples.bases, length=5, n_mismatches=2, alphabet="dna"
    ),
    "mismatch-protein": direct(kelpy.MismatchKernel, plain_kmers.mismatch, samples.peptide, length=3),
    "relation": direct(kelpy.RelationKernel, plain.relation, samples.relation, lam=0.65),
    "relation-short": direct(
        kelpy.RelationKernel, plain.relation, samples.relation, lam=0.9, max_length=2, adjacent=False
    ),
    "path": direct(kelpy.ShortestPathKernel, plain.shortest_path, samples.graph),
    "path-product": direct(kelpy.ShortestPathKernel, plain.shortest_path, samples.graph, lengths="product"),
    "wl": direct(kelpy.WeisfeilerLehmanKernel, plain.weisfeiler_lehman, samples.graph, n_iter=3),
    "wl-edges": direct(
        kelpy.WeisfeilerLehmanKernel, plain.weisfeiler_lehman, samples.graph, n_iter=2, edge_labels=True
    ),
    "nspdk": direct(
        kelpy.NeighborhoodPairsKernel, plain_graphs.neighborhood_pairs, samples.graph, radius=2, distance=3
    ),
    "hopper": direct(kelpy.GraphHopperKernel, plain_graphs.graph_hopper, samples.attributed_graph),
    "gaussian-hopper": direct(
        kelpy.GraphHopperKernel, plain_graphs.graph_hopper, samples.attributed_graph, gamma=0.3
    ),
    "dense": direct(kelpy.LinearKernel, plain.linear, samples.dense_vector),
    "sparse": direct(kelpy.LinearKernel, plain.linear, samples.sparse_vector),
    "named": direct(kelpy.LinearKernel, plain.linear, samples.named_vector),
    "polynomial": Case(
        kelpy.PolynomialKernel(BASE, degree=3, a=0.5, b=1.5),
        lambda x, y: (0.5 * base(x, y) + 1.5) ** 3,
        samples.tree,
    ),
    "rbf": Case(kelpy.RbfKernel(BASE, gamma=0.07), plain.rbf(base, 0.07), samples.tree),
    "tanimoto": Case(kelpy.TanimotoKernel(BASE), plain.tanimoto(base), samples.tree),
    "assignment": Case(
        kelpy.IntersectionKernel(kelpy.WeisfeilerLehmanKernel(n_iter=3)),
        plain.intersection(lambda graph: plain.subtree_features(graph, 3, False)),
        samples.graph,
    ),
    "intersection-paths": Case(
        kelpy.IntersectionKernel(kelpy.ShortestPathKernel()),
        plain.intersection(lambda graph: plain.path_features(graph, "match")),
        samples.graph,
    ),
    "intersection-dense": Case(
        kelpy.IntersectionKernel(kelpy.LinearKernel()),
        plain.intersection(lambda x: dict(enumerate(x))),
        lambda rng: abs(samples.dense_vector(rng)),
    ),
    "minmax": Case(
        kelpy.TanimotoKernel(kelpy.IntersectionKernel(kelpy.LinearKernel())),
        plain.tanimoto(plain.intersection(dict)),
        lambda rng: {name: abs(value) for name, value in samples.named_vector(rng).items()},
    ),
    "normalized": Case(
        kelpy.LinearKernel().normalized(), plain.normalized(plain.linear), samples.named_vector
    ),
    "mixed": Case(
        0.3 * kelpy.SubSetTreeKernel("tree", lam=0.7).normalized()
        + 1.7 * (kelpy.SequenceKernel("words", lam=0.55) * kelpy.LinearKernel("bow"))
        + kelpy.WeisfeilerLehmanKernel(n_iter=2) ** 2,
        mixed,
        samples.example,
    ),
    "preference": on_pairs(kelpy.PreferenceKernel, lambda a, b, c, d: a + b - c - d),
    "uncrossed-sum": on_pairs(kelpy.UncrossedPairwiseSumKernel, lambda a, b, c, d: a + b),
    "uncrossed-product": on_pairs(
        kelpy.UncrossedPairwiseProductKernel, lambda a, b, c, d: a * b, intra_pair=True
    ),
    "pairwise-sum": on_pairs(kelpy.PairwiseSumKernel, lambda a, b, c, d: a + b + c + d, intra_pair=True),
    "pairwise-product": on_pairs(kelpy.PairwiseProductKernel, lambda a, b, c, d: a * b + c * d),
    "alignment": on_pairs(
        kelpy.BestPairwiseAlignmentKernel,
        lambda a, b, c, d: math.log(math.exp(0.2 * a * b) + math.exp(0.2 * c * d)) / 0.2,
        False,
        c=0.2,
        intra_pair=True,
    ),
    "set": Case(kelpy.SetKernel(BASE), plain.on_sets(base), samples.tree_set),
    "pairs-of-sets": Case(
        kelpy.PairwiseProductKernel(kelpy.SetKernel(BASE, average=True)).normalized(),
        plain.normalized(plain.on_pairs(plain.on_sets(base, True), lambda a, b, c, d: a * b + c * d)),
        lambda rng: (samples.tree_set(rng), samples.tree_set(rng)),
    ),
    "semantic-dense": semantic(np.random.default_rng(1).normal(size=(4, 6)), samples.dense_vector),
    "semantic-sparse": semantic(
        sparse.random(7, 5, 0.4, random_state=2), samples.named_vector, list("fdbac")
    ),
    "latent-trees": latent(BASE, base, partial(samples.tree, depth=2)),
    "latent-features": latent(kelpy.LinearKernel(), plain.linear, samples.named_vector),
    "own": Case(Overlap(0.3), lambda x, y: 0.3 * len(set(x) & set(y)), samples.sequence, has_spec=False),
    "own-features": Case(Places(0.8), same_places, samples.sequence, has_spec=False),
    "linear-mixture": Case(
        0.3 * kelpy.SubSetTreeKernel("tree", lam=0.7).normalized() + 1.7 * kelpy.LinearKernel("bow") + 0.4,
        lambda x, y: (
            0.3 * plain.normalized(base)(x["tree"], y["tree"]) + 1.7 * plain.linear(x["bow"], y["bow"]) + 0.4
        ),
        samples.example,
    ),
}
