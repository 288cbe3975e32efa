"""A k-mer kernel's explicit features: how often each word, with its gaps or mismatches, is counted.

Words are numbered as they first come, by window and then by edit. A pickled `FeatureMapper` finds its columns
again on loading, so that order is a stored format.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from kelpy._core.kmers import variants
from kelpy._core.support.interner import Interner
from kelpy._core.support.runtime import checkpoint
from kelpy._core.support.vocabulary import Vocabulary
from kelpy._memory import require_memory
from kelpy._types import Indices
from kelpy.engine.features import BYTES_FOR_AN_ENTRY
from kelpy.engine.tiles import cut
from kelpy.kernels.features import as_matrix, counted
from kelpy.kernels.kmers.rule import GAP, Rule
from kelpy.kernels.kmers.strands import Strands
from kelpy.structures.flat.ranges import lengths_of

BYTES_FOR_A_LETTER = 4
MOST_ADDITIONS = 1e7  # in one product, between two looks for Ctrl-C
PURPOSE = "the matrix of features"
WAY_OUT = "allow fewer gaps or mismatches, or use kernel.gram(X), kernel.index(X) or LatentSemanticKernel"


class Counts(NamedTuple):
    matrix: Any  # CSR
    words: Interner
    vocabulary: Vocabulary
    length: int

    def name(self, column: int) -> str:
        """Such as AC.T, with a dot for each gap. Longer tokens have spaces between them."""
        word = self.words.lookup(column)
        letters = [
            "." if digit == GAP else str(self.vocabulary.lookup(digit)) for digit in word[: self.length]
        ]
        text = ("" if all(len(letter) == 1 for letter in letters) else " ").join(letters)
        return text if len(word) == self.length else f"{text} (other strand)"


def count_words(rule: Rule, strands: Strands, positions: Indices, words: Interner) -> Counts:
    """It adds new words to `words`, and has a column for each that is there by then."""
    from scipy import sparse

    starts, numbers, windows = variants.number_windows(strands.tokens, positions, rule.length)
    if not len(windows):
        return Counts(sparse.csr_matrix((len(positions), len(words))), words, strands.vocabulary, rule.length)
    # Listing the edits, and spelling one window's words, each take a few copies of them.
    listing = 4 * BYTES_FOR_A_LETTER * rule.length
    require_memory(float(rule.n_edits) * (listing + BYTES_FOR_AN_ENTRY * len(windows)), PURPOSE, WAY_OUT)
    word_starts, word_numbers = variants.number_words(
        windows, rule.edits(), strands.radix, rule.both_strands, words
    )
    words_of_windows = sparse.csr_matrix(
        (np.ones(len(word_numbers)), word_numbers, word_starts), (len(windows), len(words))
    )
    windows_of_samples = as_matrix(counted(starts, numbers), len(windows), len(windows))
    additions = float(rule.n_edits) * lengths_of(windows_of_samples.indptr)
    # The parts and their stack are held together.
    require_memory(2 * BYTES_FOR_AN_ENTRY * additions.clip(max=len(words)).sum(), PURPOSE, WAY_OUT)
    parts = []
    for part in cut(additions / max(MOST_ADDITIONS, len(words))):
        checkpoint()
        parts.append(windows_of_samples[part] @ words_of_windows)
    return Counts(sparse.vstack(parts, "csr"), words, strands.vocabulary, rule.length)
