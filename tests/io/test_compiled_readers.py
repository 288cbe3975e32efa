"""The compiled readers against the Python parsers and plain oracles."""

import pytest
from both_ways import assert_same_both_ways, assert_sentence_is_split_plainly

import kelpy
from kelpy.io.formats import conllu, fasta, klp, libsvm, svmlight_tk, table

# Files that the compiled readers take whole.
USUAL = {
    "klp": (
        "a y:0.5 |BT:t| (S (NOTYPE##N (café::n)) x) |ET||BV| a:b:2 é:-1e-1 |EV| |BS:s| so | is |ES|\n"
        "b |BSQ:q| (a) (() ()) |ESQ| |BDV| 1, -0.0,2.5 |EDV| |BDV:d| 3 4 |EDV|\n"
        "c |<| x |BT| (a b) |ET| |,| |<| |BV| |EV| |,| |BS| s |ES| |>| |>| |BV:own| 1:2 |EV|\n"
    ),
    "svmlight-tk": (
        "+1 qid:2 |BT| (S (N café) x\\) |BT| (a) |ET| |BS| id |ES| 1:0.5 07:1 |BV| 2:1 |EV| # c\n"
        "-1 |BT| (b) |ET| |BV| 3:1\n"
        "2 4:1 |BV| 5:2 |EV|\n"
    ),
    "libsvm": "1 qid:3 1:.5 3:-2E0 # café\n-1\n1,3 00:1. 12:0.12345678901234567\n4:1\n",
    "conllu": (
        "# Label = é\n# sent_id = a=b\n1-2\tGo!\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "1\tGo\tGO\tVERB\tVB\t_\t0\troot\t_\t_\n2\t!\t_\tPUNCT\t.\t_\t1\tpunct\t_\t_\n"
        "2.1\tx\t_\t_\t_\t_\t_\t_\t_\t_\n3\tit\tit\t_\t_\t_\t2\tobj\t_\t_\n\n"
        "1\tOwls\towl\tnoun\t_\t_\t0\troot\t_\t_\n"
    ),
}
OTHER_COLUMNS = [
    "# global.columns = ID FORM HEAD UPOS\n1\ta\t2\tDET\n2\tcat\t0\tNOUN\n",
    "1\tGo\tgo\tVB\tO\t0\tROOT\n2\tin\tin\tRP\tO\t1\tprt\n",
]
TABLE = "label,x,y\na,-0.0,1e3\nb,.5,10\nc,+7,0\n"
FASTA = ">a > b\nGATtaca\nC-G*\n\n>P1\n>é \nMK.\n"
SENTENCE = "A_1 <E2>cafe\u0301's</e2>,\u0301 <e3> हिन्दी<e1>x²😀</e1>\xa0<e1 </"
VECTORS = ["a 0.5 -1\nb 1e-3 3\n# 4 .5\n", "3 2\na\t1\t0\t0.5,-1\nb c\t1\t0\t1E-3,3\nd\t1\t0\t4,5\n"]
STRAY_CHARACTERS = "()|:#,;.-+e_=\\ \t\n\r0179BEé\xa0\x1c\x0b\u2003\ufeff"
STRAYS = [*STRAY_CHARACTERS, "", "|BT|", "|ET|", "|BV|", "|EV|", "e999"]


def damaged(text, rng):
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(STRAYS) + text[at + rng.randint(0, 1) :]
    return text


@pytest.mark.parametrize(("format", "text"), [*USUAL.items(), *(("conllu", text) for text in OTHER_COLUMNS)])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_usual_files_need_no_python_parser_and_damaged_ones_read_alike(write, rng, monkeypatch, format, text):
    path = write(text)
    assert_same_both_ways(lambda: kelpy.read(path, format))
    with monkeypatch.context() as patch:
        for module in klp, libsvm, svmlight_tk:
            patch.setattr(module, "_parse_line", lambda *_: pytest.fail("it was needed"))
        patch.delattr(conllu, "_blocks")
        assert len(kelpy.read(path, format))
    for _ in range(250):
        write(damaged(text, rng))
        assert_same_both_ways(lambda: kelpy.read(path, format))


@pytest.mark.parametrize(
    ("format", "text", "owner", "slow_way"),
    [("csv", TABLE, table, "parse_number"), ("fasta", FASTA, fasta, "_read_by_lines")],
)
def test_plain_numbers_and_residues_skip_the_slow_way(write, rng, monkeypatch, format, text, owner, slow_way):
    path = write(text)
    assert_same_both_ways(lambda: kelpy.read(path, format))
    with monkeypatch.context() as patch:
        patch.delattr(owner, slow_way)
        assert len(kelpy.read(path, format)) == 3
    for _ in range(200):
        write(damaged(text, rng))
        assert_same_both_ways(lambda: kelpy.read(path, format))


def test_sentences_are_split_as_the_plain_way_does(rng):
    assert kelpy.Relation.parse(SENTENCE).first_span == (9, 11)
    assert_sentence_is_split_plainly("<e1></e1><e2></e2>" + "a".join(map(chr, range(0x3100))))
    for _ in range(500):
        assert_sentence_is_split_plainly(damaged(SENTENCE, rng))


@pytest.mark.parametrize("text", VECTORS)
def test_damaged_word_vectors_read_alike(write, rng, text):
    for _ in range(150):
        path = write(damaged(text, rng))
        assert_same_both_ways(lambda path=path: kelpy.WordVectors.read(path))


def test_numbers_have_the_bits_that_float_gives(write, rng):
    texts = ["-0", "-0.0", "+.5", "5.", "5e-324", *map(str, [2**53, 2**53 + 1, 2**64 + 1])]
    for _ in range(3000):
        digits = "".join(rng.choices("0123456789", k=rng.randint(1, 22)))
        point = rng.randint(0, len(digits))
        exponent = rng.choice(["", "", f"e{rng.randint(-330, 280)}"])
        texts.append(f"{rng.choice(['', '-'])}{digits[:point]}.{digits[point:]}{exponent}")
    [vector] = kelpy.read(write("1 " + " ".join(f"{k}:{text}" for k, text in enumerate(texts))))
    assert list(map(float.hex, vector.values())) == [float(text).hex() for text in texts]
