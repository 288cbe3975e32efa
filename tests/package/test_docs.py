"""Runs the examples in the docs, page by page, and the scripts in examples/."""

import doctest
import inspect
import json
import re
import runpy
import shlex
import sys

import pytest
from helpers import ROOT
from matplotlib import pyplot

import kelpy
import kelpy.sklearn  # registers its classes before own_registry copies the tables
from kelpy.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run.*-->\n)?```(python|pycon|sh)\n((?s:.*?))```")
NOUNS = {"pet": ["cat", "dog", "fish"], "ride": ["car", "bus", "tram"]}


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture
def users_files(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sentences = [(label, verb, noun) for label in NOUNS for noun in NOUNS[label] for verb in ("see", "own")]
    lines = [
        f"{label} |BT:grct| (S (V {v}) (N {n})) |ET| |BV:bow| {v}:1 {n}:1 |EV|\n" for label, v, n in sentences
    ]
    write("".join(lines), "train.klp"), write("".join(lines[::5]), "test.klp")
    parse = "# label = {}\n1\t{}\t_\tVERB\t_\t_\t0\troot\t_\t_\n2\t{}\t_\tNOUN\t_\t_\t1\tobj\t_\t_\n\n".format
    write("".join(parse(*sentence) for sentence in sentences), "parses.conllu")
    write("smiles,energy\nCCO,-5.0\nCCC,2.0\nCCN,-4.5\n", "energies.csv")
    write("CCCO propanol\n", "candidates.smi")
    write("cat 1 0\ndog 1 0.1\ncar 0 1\nbus 0.1 1\n", "vectors.txt")
    write(json.dumps({"kernel": {"kernelType": "ptk", "representation": "grct"}}), "learner.json")
    yield
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, users_files, own_registry):
    names = {}
    for skipped, language, code in BLOCK.findall(text_of(page)):
        if language == "sh":
            for command in re.findall(r"(?m)^kelpy (.*)", code):
                assert main(shlex.split(command)) == 0
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert doctest.DocTestRunner(verbose=False).run(session, clear_globs=False).failed == 0
            names = session.globs
        elif (compiled := compile(code, page.name, "exec")) and not skipped:
            exec(compiled, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text_of(target))
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def written_signature(thing):
    """With its defaults and its `*`, but without annotations."""
    parameters = inspect.signature(thing).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))


def test_the_reference_has_every_signature():
    reference = text_of(ROOT / "docs/kernels.md").replace('"', "'")
    for name in kelpy.__all__:
        if re.search(r".Kernel|Kernel.|Similarity|Mapper|_proximity|_pairs", name):
            assert f"`{name}{written_signature(getattr(kelpy, name))}`" in reference


@pytest.mark.parametrize(
    ("script", "data", "printed"),
    [
        ("similar_code", None, r"\d\.\d{3} .* ~ (?s:.*)contributions"),
        (
            "questions",
            "questions",
            r"words +86.2(?s:.*)91.4 +91.4(?s:.*)91.0 +91.0(?s:.*)93.8 +94.0(?s:.*)93.6",
        ),
        ("fragments", "questions", r"accuracy 9\d(?s:.*)HUM\n(.*\n){0,4}.*who::w"),
        ("molecules", "graphs/MUTAG", r"WeisfeilerLehmanKernel\(\): 8\d"),
        ("binding_sites", "fasta", r"AUC 0\.976(?s:.*)CCCCCTGCAG"),
        ("reranking", "gum/gum.ptb.gz", r"first for [789]\d"),
        ("retrieval", "med", r"0\.491\n.*0\.665"),
    ],
)
def test_an_example_script(script, data, printed, request, monkeypatch, capsys):
    arguments = [str(request.getfixturevalue("public_data") / data)] if data else []
    monkeypatch.setattr(sys, "argv", [script, *arguments])
    runpy.run_path(ROOT / "examples" / f"{script}.py")
    assert re.search(printed, capsys.readouterr().out)


def test_the_example_of_molecular_regression(public_data, tmp_path, monkeypatch, capsys):
    rows = (public_data / "molecules/FreeSolv.csv").read_text().splitlines()[:150]
    (table := tmp_path / "few.csv").write_text("\n".join(rows))
    monkeypatch.setattr(sys, "argv", ["properties", str(table), "--label", "expt"])
    runpy.run_path(ROOT / "examples" / "properties.py")
    assert re.search(
        r"149 molecules(?s:.*)MinMax +[12]\.", capsys.readouterr().out
    )  # the targets' deviation is 4
