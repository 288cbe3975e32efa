"""Fast, exact kernels on trees, sequences, graphs, vectors and pairs.

The public interface is the names below, and the modules `kelpy.sklearn`, `kelpy.dask`, `kelpy.plot` and
`kelpy.testing`.
"""

from kelpy._errors import FormatError
from kelpy.engine.index import Index
from kelpy.io.klp_writing import write
from kelpy.io.reading import read
from kelpy.kernels.algebra.intersection import IntersectionKernel
from kelpy.kernels.algebra.normalization import NormalizationKernel
from kelpy.kernels.algebra.polynomial import PolynomialKernel
from kelpy.kernels.algebra.products import KernelMultiplication
from kelpy.kernels.algebra.rbf import RbfKernel
from kelpy.kernels.algebra.sums import LinearKernelCombination
from kelpy.kernels.algebra.tanimoto import TanimotoKernel
from kelpy.kernels.base import Kernel
from kelpy.kernels.explanation import Contribution, Explanation
from kelpy.kernels.explicit.feature_kernel import FeatureKernel
from kelpy.kernels.explicit.mapper import FeatureMapper
from kelpy.kernels.graphs.graph_hopper import GraphHopperKernel
from kelpy.kernels.graphs.mapper import WLSubtreeMapper
from kelpy.kernels.graphs.neighborhood_pairs import NeighborhoodPairsKernel
from kelpy.kernels.graphs.shortest_path import ShortestPathKernel
from kelpy.kernels.graphs.weisfeiler_lehman import WeisfeilerLehmanKernel
from kelpy.kernels.kmers.gapped import GappedKmerKernel
from kelpy.kernels.kmers.mismatch import MismatchKernel
from kelpy.kernels.latent.kernel import LatentSemanticKernel
from kelpy.kernels.pairs.alignment import BestPairwiseAlignmentKernel
from kelpy.kernels.pairs.marks import relate
from kelpy.kernels.pairs.preference import PreferenceKernel
from kelpy.kernels.pairs.products import PairwiseProductKernel, UncrossedPairwiseProductKernel
from kelpy.kernels.pairs.sets import SetKernel
from kelpy.kernels.pairs.sums import PairwiseSumKernel, UncrossedPairwiseSumKernel
from kelpy.kernels.sequences.relation import RelationKernel
from kelpy.kernels.sequences.soft.substitution import substitution_similarity
from kelpy.kernels.sequences.subsequence import SequenceKernel
from kelpy.kernels.trees.partial_tree import PartialTreeKernel
from kelpy.kernels.trees.smoothed.kernel import SmoothedPartialTreeKernel
from kelpy.kernels.trees.smoothed.similarity import (
    CompositionalSimilarity,
    ContextualSimilarity,
    ExactSimilarity,
    LexicalSimilarity,
)
from kelpy.kernels.trees.smoothed.words import words_of
from kelpy.kernels.trees.subset_tree import SubSetTreeKernel
from kelpy.kernels.trees.subtree import SubTreeKernel
from kelpy.kernels.vectors.linear import LinearKernel
from kelpy.kernels.vectors.proximity import vector_proximity, wordnet_proximity
from kelpy.kernels.vectors.semantic import SemanticKernel
from kelpy.storage import pickles as _pickles
from kelpy.storage.model_file import load, save
from kelpy.storage.spec_reading import load_kernel
from kelpy.structures.dataset import Dataset
from kelpy.structures.dependencies import from_spacy
from kelpy.structures.graph import Graph
from kelpy.structures.pair import Pair, preference_pairs
from kelpy.structures.relation import Relation
from kelpy.structures.tree import Tree
from kelpy.structures.word_vectors import WordVectors
from kelpy.structures.words.token_vectors import with_vectors

__version__ = "0.2.0"

__all__ = [
    "BestPairwiseAlignmentKernel",
    "CompositionalSimilarity",
    "ContextualSimilarity",
    "Contribution",
    "Dataset",
    "ExactSimilarity",
    "Explanation",
    "FeatureKernel",
    "FeatureMapper",
    "FormatError",
    "GappedKmerKernel",
    "Graph",
    "GraphHopperKernel",
    "Index",
    "IntersectionKernel",
    "Kernel",
    "KernelMultiplication",
    "LatentSemanticKernel",
    "LexicalSimilarity",
    "LinearKernel",
    "LinearKernelCombination",
    "MismatchKernel",
    "NeighborhoodPairsKernel",
    "NormalizationKernel",
    "Pair",
    "PairwiseProductKernel",
    "PairwiseSumKernel",
    "PartialTreeKernel",
    "PolynomialKernel",
    "PreferenceKernel",
    "RbfKernel",
    "Relation",
    "RelationKernel",
    "SemanticKernel",
    "SequenceKernel",
    "SetKernel",
    "ShortestPathKernel",
    "SmoothedPartialTreeKernel",
    "SubSetTreeKernel",
    "SubTreeKernel",
    "TanimotoKernel",
    "Tree",
    "UncrossedPairwiseProductKernel",
    "UncrossedPairwiseSumKernel",
    "WLSubtreeMapper",
    "WeisfeilerLehmanKernel",
    "WordVectors",
    "from_spacy",
    "load",
    "load_kernel",
    "preference_pairs",
    "read",
    "relate",
    "save",
    "substitution_similarity",
    "vector_proximity",
    "with_vectors",
    "wordnet_proximity",
    "words_of",
    "write",
]

_pickles.use_public_names(__name__)
_pickles.register_old_modules()
