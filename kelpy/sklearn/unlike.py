"""Notices new samples that are unlike the training samples in kind, and would get a meaningless score."""

from typing import Any

from kelpy._errors import SampleError
from kelpy._types import Samples
from kelpy.kernels.base import Kernel
from kelpy.structures.examples import select
from kelpy.structures.flat.graphs import GRAPH
from kelpy.structures.graph import Graph


def require_full_atom_labels(kernel: Kernel[Any], training: Samples, samples: Samples) -> None:
    """Bare elements, which SMILES get by default, would match nothing and leave only the intercept."""
    for name in {reader.representation for reader in kernel._readers() if reader.structure is GRAPH}:
        if not all(map(_has_full_labels, select(training[:1], name, GRAPH))):
            continue  # a column of another name than SMILES, which the option did not reach
        for position, graph in enumerate(select(samples, name, GRAPH)):
            if not _has_full_labels(graph):
                remedy = "pass atom_label='full' to kelpy.read, Graph.from_smiles or Graph.from_rdkit"
                raise SampleError(position, f"the model was trained with --atom-label full, so {remedy}")


def _has_full_labels(graph: Graph) -> bool:
    return all(str(label).startswith("[") for label in graph.node_labels)
