import pytest
from rdkit import Chem

from kelpy import Graph

SMILES = {
    "empty": "",
    "one atom": "C",
    "ions": "[Na+].[Cl-]",
    "rings": "c1ccccc1C(=O)OC#N",
    "dative and dummy": "*N->[Cu]",
    "polymer": "C=CO" * 700,  # whose bonds are found from its atoms
}


@pytest.mark.parametrize("name", SMILES)
def test_a_molecule_gives_its_atoms_and_bonds(name):
    molecule = Chem.MolFromSmiles(SMILES[name])
    bonds = {
        tuple(sorted([bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()])): bond.GetBondType().name
        for bond in molecule.GetBonds()
    }
    graph = Graph.from_rdkit(molecule)
    assert graph.node_labels == tuple(atom.GetSymbol() for atom in molecule.GetAtoms())
    assert list(zip(map(tuple, graph.edges.tolist()), graph.edge_labels, strict=True)) == sorted(
        bonds.items()
    )


def test_a_subclass_is_made_by_its_own_constructor():
    class Marked(Graph):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            self.is_marked = True

    assert Marked.from_rdkit(Chem.MolFromSmiles("CO")).is_marked
