"""examples/answers.py takes a minute on TrecQA, so here it meets a few made-up questions."""

import gzip
import re
import runpy
import sys

from helpers import ROOT


def sentence(label, work, subject, entity, topic):
    return (
        f"# qid = {work}\n# label = {label}\n"
        f"1\t{subject}\t{subject}\tNOUN\tNN\t_\t2\tSUB\t_\t{entity}\n"
        "2\twrote\twrite\tVERB\tVBD\t_\t0\tROOT\t_\t_\n"
        f"3\t{topic}\t{topic}\tNOUN\tNN\t_\t2\tOBJ\t_\t_\n\n"
    )


def test_each_kind_of_mark_finds_what_the_trees_alone_cannot(tmp_path, monkeypatch, capsys):
    for split in "train", "dev", "test":
        sentences = []
        for work in [f"{split}{k}" for k in range(6)]:
            sentences += [
                sentence("question", work, "who", "_", work),
                sentence("positive", work, f"a{work}", "NE=PERSON-B", work),
                sentence("negative", work, f"b{work}", "NE=DATE-B", work),
                sentence("negative", work, f"c{work}", "NE=PERSON-B", f"d{work}"),
            ]
        (tmp_path / f"{split}.conllu.gz").write_bytes(gzip.compress("".join(sentences).encode()))
    monkeypatch.setattr(sys, "argv", ["answers", str(tmp_path)])
    runpy.run_path(ROOT / "examples/answers.py")
    on_test = dict(re.findall(r"(?m)^(\S.*?) +\d\.\d{3} +(\d\.\d{3})", capsys.readouterr().out))
    assert [on_test[name] for name in ("No marks", "Marks", "Entity marks too")] == [
        "0.333",
        "0.500",
        "1.000",
    ]
