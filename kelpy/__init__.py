"""Fast, exact kernels on trees, sequences, graphs, vectors and pairs.

The public interface is the names below, and the modules `kelpy.sklearn`, `kelpy.dask` and `kelpy.plot`.
"""

from kelpy._errors import FormatError
from kelpy.engine.index import Index
from kelpy.io.reading import read
from kelpy.kernels.algebra.composition import (
    KernelMultiplication,
    LinearKernelCombination,
    NormalizationKernel,
    PolynomialKernel,
    RbfKernel,
)
from kelpy.kernels.base import Kernel
from kelpy.kernels.explanation import Contribution, Explanation
from kelpy.kernels.graphs.base import ShortestPathKernel, WeisfeilerLehmanKernel, WLSubtreeMapper
from kelpy.kernels.latent.kernel import LatentSemanticKernel
from kelpy.kernels.pairs.formulas import (
    BestPairwiseAlignmentKernel,
    PairwiseProductKernel,
    PairwiseSumKernel,
    PreferenceKernel,
    UncrossedPairwiseProductKernel,
    UncrossedPairwiseSumKernel,
)
from kelpy.kernels.pairs.sets import SetKernel
from kelpy.kernels.sequences.subsequence import RelationKernel, SequenceKernel
from kelpy.kernels.trees.base import (
    PartialTreeKernel,
    SmoothedPartialTreeKernel,
    SubSetTreeKernel,
    SubTreeKernel,
)
from kelpy.kernels.trees.similarity import (
    CompositionalSimilarity,
    ExactSimilarity,
    LexicalSimilarity,
    words_of,
)
from kelpy.kernels.vectors.linear import LinearKernel
from kelpy.kernels.vectors.proximity import vector_proximity, wordnet_proximity
from kelpy.kernels.vectors.semantic import SemanticKernel
from kelpy.storage import pickles as _pickles
from kelpy.storage.specs import load_kernel
from kelpy.structures.dataset import Dataset
from kelpy.structures.dependencies import from_spacy
from kelpy.structures.graph import Graph
from kelpy.structures.pair import Pair, preference_pairs
from kelpy.structures.relation import Relation
from kelpy.structures.tree import Tree
from kelpy.structures.word_vectors import WordVectors

__version__ = "0.1.0"

__all__ = [
    "BestPairwiseAlignmentKernel",
    "CompositionalSimilarity",
    "Contribution",
    "Dataset",
    "ExactSimilarity",
    "Explanation",
    "FormatError",
    "Graph",
    "Index",
    "Kernel",
    "KernelMultiplication",
    "LatentSemanticKernel",
    "LexicalSimilarity",
    "LinearKernel",
    "LinearKernelCombination",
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
    "Tree",
    "UncrossedPairwiseProductKernel",
    "UncrossedPairwiseSumKernel",
    "WLSubtreeMapper",
    "WeisfeilerLehmanKernel",
    "WordVectors",
    "from_spacy",
    "load_kernel",
    "preference_pairs",
    "read",
    "vector_proximity",
    "wordnet_proximity",
    "words_of",
]

_pickles.register_old_modules()
