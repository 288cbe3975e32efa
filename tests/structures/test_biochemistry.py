"""SMILES, RDKit's fingerprints and Biopython's records as samples."""

import itertools
import zipfile

import numpy as np
import pandas
import pytest
from Bio.Seq import MutableSeq, Seq
from Bio.SeqRecord import SeqRecord
from helpers import assert_close, run_python
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator

import kelpy
from kelpy import Graph
from kelpy.sklearn import KernelClassifier, KernelRegressor

SMILES = ["CCO", "CC(=O)Oc1ccccc1C(=O)O", "c1ccccc1O", "CCCCCCN"]
MOLECULES = [Chem.MolFromSmiles(smiles) for smiles in SMILES]
WL = kelpy.WeisfeilerLehmanKernel(n_iter=2, edge_labels=True)
MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=256)
FINGERPRINTS = ["GetFingerprint", "GetCountFingerprint", "GetSparseFingerprint", "GetSparseCountFingerprint"]
LOOK_ALIKES = [
    ("[Fe+2]", "[Fe+3]"),
    ("C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O"),
    ("C/C=C/CO", "C/C=C\\CO"),
    ("C[C@H]1CC[C@@H](O)CC1", "C[C@H]1CC[C@H](O)CC1"),
    ("C[S@](=O)c1ccccn1", "C[S@@](=O)c1ccccn1"),
    ("CC[NH3+]", "CCN"),
]


def test_a_string_is_smiles_bare_or_in_a_column():
    expected = WL.gram(MOLECULES)
    assert_close(WL.gram(SMILES), expected)
    frame = pandas.DataFrame({"name": list("abcd"), "SMILES": SMILES})
    assert_close(kelpy.WeisfeilerLehmanKernel("smiles", n_iter=2, edge_labels=True).gram(frame), expected)


def test_a_name_beside_a_graph_is_still_no_graph():
    assert WL.value({"id": "CO", "graph": MOLECULES[0]}, "CCO") == WL.value("CCO", "CCO")


@pytest.mark.parametrize(
    ("smiles", "cause"),
    [
        ("C1CC", "ring numbers"),
        ("CC O", "no space"),
        ("c1cccc1", "kekulize"),
        ("N(C)(C)(C)(C)C", "valence"),
        ("CC\N{EN DASH}O", "cannot hold"),
        ("CC\nO", "cannot hold"),
    ],
)
def test_a_rejected_smiles_names_its_row_and_logs_nothing(smiles, cause, capfd):
    with pytest.raises(ValueError, match=f"sample 2: .*SMILES.*{cause}"):
        WL.gram(["C", "CC", smiles])
    assert capfd.readouterr().err == ""


def test_full_labels():
    graph = Graph.from_smiles("[O-]/C=C/c1cc[nH]c1.[Fe+3]", atom_label="full")
    assert " ".join(graph.node_labels) == "[O-] [CH] [CH] [c] [cH] [cH] [nH] [cH] [Fe+3]"
    assert graph.edge_labels[:3] == ("SINGLE", "DOUBLE(E)", "SINGLE")


@pytest.mark.parametrize("pair", LOOK_ALIKES, ids=lambda pair: pair[0])
def test_full_labels_tell_look_alikes_apart_in_any_order_of_the_atoms(pair):
    kernel = WL.normalized()
    assert kernel.value(*pair) == pytest.approx(1)
    first, second = (
        [
            Graph.from_smiles(spelling, atom_label="full")
            for spelling in Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), 12, randomSeed=1)
        ]
        for smiles in pair
    )
    assert_close(kernel.gram(first), np.ones((12, 12)))
    assert kernel.gram(first, second).max() < 0.99


def test_full_labels_leave_the_molecule_as_it_was():
    molecule = Chem.MolFromSmiles("F/C=C/F")
    Graph.from_rdkit(molecule, atom_label="full")
    assert not molecule.GetBondWithIdx(1).HasProp("_CIPCode")


def test_a_function_labels_the_atoms():
    assert Graph.from_smiles("CC=O", atom_label=lambda atom: atom.GetDegree()).node_labels == ("1", "2", "1")


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="atom_label"):
        Graph.from_smiles("C", atom_label="charge")
    with pytest.raises(TypeError, match="molecule that it rejects"):
        Graph.from_rdkit(None)
    with pytest.raises(TypeError, match="must be a string"):
        Graph.from_smiles(MOLECULES[0])


def test_rdkit_is_an_extra():
    code = """
        sys.modules["rdkit"] = sys.modules["Bio"] = None
        import kelpy
        try:
            kelpy.WeisfeilerLehmanKernel().gram(["CCO"])
        except ImportError as error:
            print(error)
    """
    assert "kelpy[chem]" in run_python(code)


def dot(first, second):
    if hasattr(first, "GetOnBits"):
        return len(set(first.GetOnBits()) & set(second.GetOnBits()))
    return sum(count * second[position] for position, count in first.GetNonzeroElements().items())


@pytest.mark.parametrize("kind", FINGERPRINTS)
def test_fingerprints_are_vectors(kind):
    prints = [getattr(MORGAN, kind)(molecule) for molecule in [*MOLECULES, Chem.Mol()]]
    expected = np.reshape([dot(*pair) for pair in itertools.product(prints, prints)], (5, 5))
    kernel = kelpy.LinearKernel()
    assert_close(kernel.gram(prints), expected)
    assert_close(kernel.gram([{"id": "x", "fp": own} for own in prints[:2]], prints), expected[:2])


def test_fingerprints_meet_arrays_of_their_own_length_only():
    bits = MORGAN.GetFingerprint(MOLECULES[1])
    assert kelpy.LinearKernel().value(bits, np.arange(256)) == sum(bits.GetOnBits())
    with pytest.raises(ValueError, match=r"256 features.*512 features"):
        kelpy.LinearKernel().gram([bits], [DataStructs.ExplicitBitVect(512)])


def test_unfolded_bits_and_counts_name_their_features_alike():
    bits = MORGAN.GetSparseFingerprint(MOLECULES[1])
    counts = MORGAN.GetSparseCountFingerprint(MOLECULES[1])
    assert kelpy.LinearKernel().value(bits, counts) == counts.GetTotalVal()


def test_biopythons_objects_are_sequences():
    kernel = kelpy.SequenceKernel()
    samples = [Seq("GATtaca"), MutableSeq("CCGT"), SeqRecord(Seq("TTAG")), {"n": 1, "read": Seq("GA")}]
    assert_close(kernel.gram(samples), kernel.gram(["GATTACA", "CCGT", "TTAG", "GA"]))
    with pytest.raises(TypeError, match="single SeqRecord"):
        kernel.gram(samples[2])
    for undefined in Seq(None, 5), SeqRecord(None):
        with pytest.raises(ValueError, match=r"sample 1: .*undefined"):
            kernel.gram(["A", undefined])


RECORDS = [SeqRecord(Seq(text), id="secret") for text in ("AC", "ACG", "TT", "GT")]
SAVED_SAMPLES = {
    "smiles": (WL, SMILES),
    "column": (kelpy.ShortestPathKernel("x"), [{"n": "secret", "x": smiles} for smiles in SMILES]),
    "molecules": (WL, MOLECULES),
    "records": (kelpy.SequenceKernel(), RECORDS),
    "example": (kelpy.LinearKernel(), [{"n": 1, "x": MORGAN.GetFingerprint(own)} for own in MOLECULES]),
    **{kind: (kelpy.LinearKernel(), list(map(getattr(MORGAN, kind), MOLECULES))) for kind in FINGERPRINTS},
}


@pytest.mark.parametrize("name", SAVED_SAMPLES)
def test_a_saved_model_serves(name, tmp_path):
    kernel, samples = SAVED_SAMPLES[name]
    y = [0, 0, 1, 1]
    for model, method in [
        (KernelClassifier(kernel.normalized()).fit(samples, y), "decision_function"),
        (KernelRegressor(kernel.normalized(), solver="linear").fit(samples, y), "predict"),
        (kelpy.LatentSemanticKernel(kernel, n_components=2).fit(samples), "transform"),
    ]:
        kelpy.save(model, path := tmp_path / "model")
        assert_close(getattr(kelpy.load(path), method)(samples), getattr(model, method)(samples))
        with zipfile.ZipFile(path) as archive:
            assert not any(b"secret" in archive.read(member) for member in archive.namelist())
