"""SMILES files and SDF."""

import gzip
import io

import pytest
from rdkit import Chem
from saved_files import SAVED_AS

import kelpy
from kelpy import Graph

SMILES = ["C[C@H](N)C(=O)O", "C/C=C\\C", "[Fe+2]"]
NAMES = ["(S)-alanine", "butene", "iron"]
LABELS = ["1.50", "-2", ">100"]
GRAPHS = [Graph.from_smiles(smiles) for smiles in SMILES]


def lines(pattern, header=""):
    return header + "".join(pattern.format(*row) for row in zip(SMILES, NAMES, LABELS, strict=True))


def written_by(writer_class, prepare=lambda writer: None):
    text = io.StringIO()
    with writer_class(text) as writer:
        prepare(writer)
        for smiles, name, label in zip(SMILES, NAMES, LABELS, strict=True):
            molecule = Chem.MolFromSmiles(smiles)
            for key, value in {"_Name": name, "pKa": label}.items():
                molecule.SetProp(key, value)
            writer.write(molecule)
    return text.getvalue()


SDF = written_by(Chem.SDWriter)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        (written_by(Chem.SmilesWriter, lambda writer: writer.SetProps(["pKa"])), "pka"),
        (lines("{}\t{}\t{}\n"), "3"),
        (lines("{0} {2}\n"), "name"),
        (lines("{0},{2}\n"), "name"),
        (lines("{0} |$;$| {2}\n"), "name"),
        (lines("{1}\t{0}\t{2}\n", "My SMILES\n\nid\tcanonical_smiles\tLabel\n"), None),
        (lines("{1};{0};{2}\n", '"id";"smiles";"label"\n'), None),
        (lines("{1}  {0}  {2}\n\n", "# a comment\nid smiles label\n"), None),
    ],
)
def test_a_smiles_file(text, label, write):
    data = kelpy.read(write(text.replace("|$;$|", "|c:0|" * 0 + "|$$|"), "in.smi"), label=label)
    assert list(data) == GRAPHS
    assert data.labels.tolist() == LABELS


@pytest.mark.parametrize("header", ["", "SMILES Name\n"])
def test_a_name_is_the_rest_of_its_line(header, write):
    path = write(gzip.compress(f"{header}CCO ethyl alcohol, or smiles\nC\n".encode()), "in.smi.gz")
    assert [list(fields.values()) for fields in kelpy.read(path).metadata] == [
        ["CCO", "ethyl alcohol, or smiles"],
        ["C", ""],
    ]


@pytest.mark.parametrize(
    "text",
    [
        SDF,
        written_by(Chem.SDWriter, lambda writer: writer.SetForceV3000(True)),
        SDF.replace("$$$$\n", "$$$$\n\n"),
        SDF.replace("\n\n$$$$", "\n$$$$"),
        SDF.removesuffix("$$$$\n"),
    ],
    ids=["plain", "V3000", "blank lines", "no blank lines", "no last mark"],
)
def test_an_sdf_however_it_is_saved(text, write):
    data = kelpy.read(write(SAVED_AS["utf-16"](text)), label="PKA")
    assert list(data) == GRAPHS
    assert data.labels.tolist() == LABELS
    assert data.metadata == [{"title": name} for name in NAMES]


@pytest.mark.parametrize(
    ("name", "text"),
    [("in.sdf", SDF), ("in.smi", lines("{}\n")), ("in.csv", lines("{},a\n", "SMILES,label\n"))],
)
def test_every_format_takes_atom_label(name, text, write):
    data = kelpy.read(write(text, name), atom_label="full")
    graphs = data.column("smiles") if name == "in.csv" else data
    assert graphs[0].node_labels[1] == "[CH](S)"
    assert graphs[1].edge_labels[1] == "DOUBLE(Z)"
    assert graphs[2].node_labels == ("[Fe+2]",)


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("in.smi", "CC a\n\nC1C b\n", {}, "line 3: RDKit rejects the SMILES 'C1C'"),
        ("in.smi", "C1C a\nCC b\n", {}, "line 1: RDKit rejects"),
        ("in.smi", "smiles name label\nCCO ethyl alcohol 1\n", {}, "line 2: the row has 4 cells"),
        ("in.smi", "CC a\n", {"label": "nme"}, "did you mean 'name'"),
        ("in.csv", "smiles,label\nCC,1\nC1C,2\n", {"atom_label": "full"}, "line 3: RDKit rejects"),
        ("in.csv", "molecule,label\nCC,1\n", {"atom_label": "full"}, "'smiles' in their names"),
        ("in.sdf", SDF.replace("$$$$\n", "", 1), {}, r"line 17: a line '\$\$\$\$' is missing"),
        ("in.sdf", SDF[:200], {}, "line 1: .*cut short"),
        ("in.sdf", SDF.replace("  1  2  1", "  1  9  1"), {}, "RDKit rejects the molecule: check its counts"),
        ("in.sdf", SDF.replace("  2  3  2", "  2  3  3").replace(" C ", " O "), {}, "line 1: .*valence"),
        ("in.sdf", SDF.replace("1.50", "\n1.50"), {}, "line 20: expected a property's name"),
        ("in.sdf", SDF.replace("\n", "\n\n"), {}, "blank lines count"),
        ("in.sdf", f"Results\n{SDF}", {}, "line 1: 'Results' is more than three lines above"),
    ],
    ids=range(13),
)
def test_a_fault_is_named(name, text, options, message, write):
    with pytest.raises(kelpy.FormatError, match=message):
        kelpy.read(write(text, name), **options)


def test_an_entry_without_atoms_keeps_its_place(write):
    with pytest.warns(UserWarning, match="line 3: the molecule has no atoms"):
        data = kelpy.read(write("smiles\tlabel\nC\ta\n\tb\nCC\tc\n", "in.smi"))
    assert [graph.n_nodes for graph in data] == [1, 0, 2]


@pytest.mark.parametrize("separator", " ,\t")
def test_the_column_called_smiles_goes_before_others_that_say_so(separator, write):
    text = lines("N {}\n", "smiles_checked SMILES\n").replace(" ", separator)
    assert list(kelpy.read(write(text, "in.smi"))) == GRAPHS


def test_an_empty_name_shifts_no_column(write):
    data = kelpy.read(write("CCO\t\t1\t7\nCCN\tamine\t0\t8\n", "in.smi"), label="3")
    assert data.labels.tolist() == ["1", "0"]
    assert data.metadata[0] == {"smiles": "CCO", "name": "", "4": "7"}


@pytest.mark.parametrize("value", [">100 <i>uM</i>", ">10 <nM>", "> <5 and >3"])
def test_a_value_with_angle_brackets_is_no_name(value, write):
    data = kelpy.read(write(SDF.replace(">100", value), "in.sdf"), label="pKa")
    assert data.labels.tolist() == [*LABELS[:2], value]


@pytest.mark.parametrize("header", ["# a comment", "smiles name", "smiles\tname"])
def test_a_spreadsheets_error_is_no_comment(header, write):
    with pytest.raises(kelpy.FormatError, match="line 3: RDKit rejects the SMILES '#N/A'"):
        kelpy.read(write(f"{header}\nCCO\ta\n#N/A\tb\n", "in.smi"))
