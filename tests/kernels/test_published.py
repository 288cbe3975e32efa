"""kelpy against the matrices of KeLP (in float32) and GraKeL, and on the public data sets."""

import json

import numpy as np
import pytest
from helpers import DATA

import kelpy

RECORDS = {
    record["name"]: record for record in map(json.loads, (DATA / "values.jsonl").read_text().splitlines())
}


@pytest.mark.parametrize("name", RECORDS)
def test_a_peers_matrix(name, request, monkeypatch):
    record = RECORDS[name]
    folder, _, path = record["data"].partition("/")
    monkeypatch.chdir(DATA if folder == "expected" else request.getfixturevalue("public_data"))
    spec = json.loads(json.dumps(record["spec"]).replace(f'"{folder}/', '"'))
    gram = kelpy.load_kernel(spec).gram(kelpy.read(path)[: len(record["gram"])])
    np.testing.assert_allclose(gram, record["gram"], rtol=2e-5, atol=1e-6)


def test_kelps_published_accuracy(public_data):
    from kelpy.sklearn import KernelClassifier

    train, test = (
        kelpy.read(public_data / f"questions/{name}.coarse.klp.gz") for name in ("train_5500", "TREC_10")
    )
    model = KernelClassifier(kelpy.SubSetTreeKernel("grct").normalized(), C=3).fit(train, train.labels)
    assert model.score(test, test.labels) == pytest.approx(0.914)


def test_grakels_totals_on_molecules(public_data):
    graphs = kelpy.read(public_data / "graphs/NCI1.zip")
    totals = [
        (gram.sum(), gram.trace())
        for gram in (kelpy.WeisfeilerLehmanKernel()(graphs), kelpy.ShortestPathKernel()(graphs))
    ]
    assert totals == [(10508907614, 4238202), (408380864374, 212367038)]


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("gum/gum.ptb.gz", 4636),
        ("masc/117CWL009.mrg.txt", 13),
        ("other/mwe-bk_positive.klp", 167),
        ("other/NUM_test.dat", 500),
        ("ud/en_ewt-ud-dev.conllu.gz", 2001),
        ("ud/zh_gsd-ud-test.conllu.gz", 500),
        ("relations/TRAIN_FILE.TXT", 8000),
        ("graphs/graph.data.5", 5),
        ("graphs/IMDB-BINARY.zip", 1000),
        ("graphs/mutag.klp", 188),
    ],
)
def test_a_real_file_is_read_whole(public_data, name, size):
    assert len(kelpy.read(public_data / name)) == size
