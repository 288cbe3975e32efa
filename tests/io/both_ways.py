"""Reads a file with the compiled readers and without them, and says what came of each, bit for bit."""

import contextlib
import warnings

import numpy as np
import plain_forms
import pytest

import kelpy
from kelpy._files import text, vectors_text
from kelpy.io.formats import conllu, fasta, klp, libsvm, svmlight_tk, table
from kelpy.structures.tree import flat_form


class Refuser:
    """A compiled reader that leaves everything to the Python parser."""

    def __init__(self, *arguments, **options):
        pass

    def read(self, *arguments):
        return None


@contextlib.contextmanager
def plain_readers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(klp, "KlpReader", Refuser)
        patch.setattr(libsvm, "LibsvmReader", Refuser)
        patch.setattr(svmlight_tk, "SvmlightTkReader", Refuser)
        patch.setattr(conllu, "Reader", Refuser)
        patch.setattr(text, "_clean_bytes", Refuser().read)
        patch.setattr(vectors_text, "float32_values", Refuser().read)
        patch.setattr(table, "column_values", Refuser().read)
        patch.setattr(fasta, "_usual_records", Refuser().read)
        yield


def exact(value):
    """Unlike ==, this tells apart types, orders and the signs of zero."""
    if isinstance(value, kelpy.Dataset):
        return exact([list(value), value.all_labels, value.metadata])
    if isinstance(value, kelpy.WordVectors):
        return exact([value.words, value.matrix])
    if isinstance(value, kelpy.Tree):
        return value.n_nodes, value.label, flat_form(value)
    if isinstance(value, kelpy.Pair):
        return "pair", exact([value.first, value.second, dict(value.representations)])
    if isinstance(value, kelpy.Relation):
        return exact([value.tokens, value.first_span, value.second_span, value.entities])
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.flags.writeable, value.tobytes()
    if isinstance(value, dict):
        return dict, exact(list(value.items()))
    if isinstance(value, list | tuple):
        return type(value), [exact(item) for item in value]
    return type(value), repr(value) if isinstance(value, float) else value


def outcome(read):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = exact(read())
        except kelpy.FormatError as error:
            return str(error)
    return result, [str(warning.message) for warning in caught]


def assert_same_both_ways(read):
    quick = outcome(read)
    with plain_readers():
        assert quick == outcome(read)


def assert_sentence_is_split_plainly(text):
    try:
        relation = kelpy.Relation.parse(text)
        found = relation.tokens, relation.first_span, relation.second_span
    except ValueError:
        found = None
    assert found == plain_forms.marked_sentence(text)
