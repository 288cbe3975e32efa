"""examples/contextual.py, with stand-ins for the model and its clients."""

import re
import runpy
import sys
from types import SimpleNamespace

import numpy as np
from helpers import ROOT

from kelpy import Tree

# Its "lct" has the words in another order than its text, which has a word that the trees lack.
QUESTION = (
    "{label} |BS:quest| {word} is of {noun} ? |ES| "
    "|BT:grct| (SYNT##root (SYNT##a (POS##W LEX##{word}::w)) (POS##V LEX##be::v) "
    "(SYNT##b (POS##N LEX##{noun}::n))) |ET| "
    "|BT:lct| (LEX##be::v LEX##{word}::w LEX##{noun}::n) |ET|\n"
)


class Letters:
    """A tokenizer whose pieces are letters, and a model that counts them."""

    def __init__(self, *arguments):
        pass

    from_file = classmethod(lambda cls, path: cls())

    def compile(self):
        return self

    def token_to_id(self, token):
        return 0

    def encode(self, text, **options):
        return SimpleNamespace(ids=list(text.encode()))

    def run(self, outputs, inputs):
        return [np.eye(128)[inputs["input_ids"]]]


def test_the_words_get_their_pieces_mean_and_the_classes_are_learnt(write, tmp_path, monkeypatch, capsys):
    for name, nouns in ("train_5500", "abcde"), ("TREC_10", "f"):
        words = [("HUM", "who"), ("NUM", "many")]
        lines = [
            QUESTION.format(label=label, word=word, noun=noun) for label, word in words for noun in nouns
        ]
        write("".join(lines), f"{name}.coarse.klp.gz")
    modules = {
        "onnxruntime": SimpleNamespace(InferenceSession=Letters, SessionOptions=Letters),
        "tokenizers": SimpleNamespace(Tokenizer=Letters),
        "huggingface_hub": SimpleNamespace(hf_hub_download=Letters),
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr(sys, "argv", ["contextual", str(tmp_path)])
    names = runpy.run_path(ROOT / "examples" / "contextual.py")

    assert len(re.findall(r"100\.0 +100\.0", capsys.readouterr().out)) == 4
    rows = [np.bincount(list(word), minlength=128) / len(word) for word in (b"is", b"who", b"f")]
    tree = Tree.parse("(LEX##be::v LEX##who::w LEX##f::n)")
    assert names["X_test"][0]["lct"] == tree.with_vectors(np.float32(rows) - names["mean"])
