"""Fast, exact kernels on trees, sequences, graphs, vectors and pairs.

The public interface is the names below, and the modules `kelpy.sklearn`, `kelpy.dask` and `kelpy.plot`.
"""

from kelpy._errors import FormatError
from kelpy.engine.index import Index
from kelpy.io.reading import read
from kelpy.io.specs import load_kernel
from kelpy.kernels.algebra import (
    KernelMultiplication,
    LinearKernelCombination,
    NormalizationKernel,
    PolynomialKernel,
    RbfKernel,
)
from kelpy.kernels.base import Kernel
from kelpy.kernels.explanation import Contribution, Explanation
from kelpy.kernels.similarity import CompositionalSimilarity, ExactSimilarity, LexicalSimilarity, words_of
from kelpy.kernels.trees import PartialTreeKernel, SmoothedPartialTreeKernel, SubSetTreeKernel, SubTreeKernel
from kelpy.kernels.vectors import LinearKernel
from kelpy.structures.dataset import Dataset
from kelpy.structures.dependencies import from_spacy
from kelpy.structures.graph import Graph
from kelpy.structures.pair import Pair, preference_pairs
from kelpy.structures.relation import Relation
from kelpy.structures.tree import Tree
from kelpy.structures.word_vectors import WordVectors

__version__ = "0.1.0"
