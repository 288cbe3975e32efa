"""Notices new samples that are unlike the training samples in kind, and would get a meaningless score."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from kelpy._errors import SampleError
from kelpy._types import Matrix, Samples
from kelpy.kernels.base import Kernel
from kelpy.structures.collection import count
from kelpy.structures.examples import Structure, select
from kelpy.structures.flat.graphs import GRAPH
from kelpy.structures.flat.sequences import SEQUENCE
from kelpy.structures.flat.trees import TREE
from kelpy.structures.graph import Graph

CALLER = 4  # the stack level of whoever asked a model for its scores


def warn_of_blank_scores(kernel: Kernel[Any], sums: Matrix) -> None:
    """`sums` has the scores without the intercepts. For vectors and pairs, a 0 is an ordinary one."""
    if not any(_representations(kernel, structure) for structure in (TREE, SEQUENCE, GRAPH)):
        return
    if len(blank := np.flatnonzero(~sums.any(axis=1))):
        warnings.warn(
            f"the prediction is the intercept alone for {len(blank):,} of {len(sums):,} samples, such as "
            f"sample {blank[0]}: they may be empty or too short, or share nothing with the training samples, "
            "as molecules with another atom_label do",
            stacklevel=CALLER,
        )


def warn_of_other_tokens(kernel: Kernel[Any], training: Samples, samples: Samples) -> None:
    """Words of one letter match characters, so such scores are not even blank."""
    for name in _representations(kernel, SEQUENCE) if count(training) and count(samples) else ():
        [old] = select(training[:1], name, SEQUENCE)
        [new] = select(samples[:1], name, SEQUENCE)
        if _has_words(old) and isinstance(new, str):
            cause = "the model was trained on words, but a string is compared by its characters"
            warnings.warn(f"{cause}: split each text as in training", stacklevel=CALLER)
        elif isinstance(old, str) and _has_words(new):
            cause = "the model was trained on the characters of strings, but these samples are words"
            warnings.warn(f"{cause}: pass each text as one string", stacklevel=CALLER)


def _has_words(sequence: Sequence[Any]) -> bool:
    if isinstance(sequence, str):
        return False
    first_slots = (token[0] if isinstance(token, tuple) and token else token for token in sequence)
    return any(isinstance(text, str) and len(text) > 1 for text in first_slots)


def _representations(kernel: Kernel[Any], structure: Structure) -> set[str | None]:
    return {reader.representation for reader in kernel._readers() if reader.structure is structure}


def require_full_atom_labels(kernel: Kernel[Any], training: Samples, samples: Samples) -> None:
    """Bare elements, which SMILES get by default, would match nothing and leave only the intercept."""
    for name in _representations(kernel, GRAPH):
        if not all(map(_has_full_labels, select(training[:1], name, GRAPH))):
            continue  # a column of another name than SMILES, which the option did not reach
        for position, graph in enumerate(select(samples, name, GRAPH)):
            if not _has_full_labels(graph):
                remedy = "pass atom_label='full' to kelpy.read, Graph.from_smiles or Graph.from_rdkit"
                raise SampleError(position, f"the model was trained with --atom-label full, so {remedy}")


def _has_full_labels(graph: Graph) -> bool:
    return all(str(label).startswith("[") for label in graph.node_labels)
