"""Biopython's `Seq`, `MutableSeq` and `SeqRecord`, as strings."""

from typing import Any

from kelpy._errors import InvalidValueError


def is_biopython(sample: object) -> bool:
    # A pandas row has its columns as attributes, so the class is asked.
    return hasattr(type(sample), "reverse_complement")


def residues_of(sample: Any) -> str:
    """In capitals, as the FASTA reader gives them: lower case only marks repeats."""
    sequence = getattr(sample, "seq", sample)
    if sequence is None or not getattr(sequence, "defined", True):
        raise InvalidValueError("the record's sequence is undefined, in whole or in part")
    return str(sequence).upper()
