"""Molecules as labelled atoms and bonds. RDKit does all the chemistry."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

from kelpy import _checks
from kelpy._errors import InvalidTypeError, InvalidValueError, import_extra
from kelpy._files.text import quoted
from kelpy._types import Indices
from kelpy.structures.foreign import RdkitMolecule
from kelpy.structures.graph_arguments import checked_node_labels, molecule_parts

AtomLabel: TypeAlias = str | Callable[[Any], object]
ATOM_LABELS = ("element", "full")

_CIP_CODE = "_CIPCode"  # the property in which RDKit leaves R, S, E or Z
_MOST_CIP_COMPARISONS = 10_000_000  # a symmetric cage could otherwise take hours, and ignore Ctrl-C


class LabelledMolecule(NamedTuple):
    atom_labels: tuple[str, ...]
    ends: Indices  # of each bond, which may repeat
    bond_labels: tuple[str, ...]


def checked_atom_label(atom_label: AtomLabel) -> AtomLabel:
    return atom_label if callable(atom_label) else _checks.choice("atom_label", atom_label, ATOM_LABELS)


def labelled(molecule: Any, atom_label: AtomLabel) -> LabelledMolecule:
    if not hasattr(molecule, "GetBonds"):
        hint = ", which RDKit gives for a molecule that it rejects" if molecule is None else ""
        raise InvalidTypeError(f"expected an RDKit molecule, not {type(molecule).__name__}{hint}")
    if checked_atom_label(atom_label) == "full":
        return _fully_labelled(molecule)
    symbols, ends, bond_types = molecule_parts(molecule)
    if callable(atom_label):
        own_labels = [atom_label(atom) for atom in molecule.GetAtoms()]
        return LabelledMolecule(checked_node_labels(own_labels, None, ends), ends, bond_types)
    return LabelledMolecule(symbols, ends, bond_types)


def _fully_labelled(molecule: Any) -> LabelledMolecule:
    """Chirality is by the CIP rules, since SMILES' own @ and @@ depend on the order of the atoms."""
    own = _rdkit("Chem").Mol(molecule)  # the user's must not change
    own.UpdatePropertyCache(strict=False)
    try:
        _rdkit("Chem.rdCIPLabeler").AssignCIPLabels(own, maxRecursiveIterations=_MOST_CIP_COMPARISONS)
    except (RuntimeError, ValueError) as error:
        cause = f"RDKit cannot name the molecule's stereocentres ({error})"
        raise InvalidValueError(f"{cause}: pass a function as atom_label") from None
    _, ends, bond_types = molecule_parts(own)
    bonds = [own.GetBondBetweenAtoms(start, stop) for start, stop in ends.tolist()]
    bond_labels = tuple(map(_with_stereo, bond_types, bonds))
    atom_labels = tuple(_with_stereo(_bracketed(atom), atom) for atom in own.GetAtoms())
    return LabelledMolecule(atom_labels, ends, bond_labels)


def _bracketed(atom: Any) -> str:
    """The atom as SMILES spells it in full, such as [cH] or [Fe+2]. Saved models hold these labels."""
    symbol = atom.GetSymbol().lower() if atom.GetIsAromatic() else atom.GetSymbol()
    hydrogens = _counted("H", atom.GetTotalNumHs(includeNeighbors=True))
    charge = atom.GetFormalCharge()
    return f"[{symbol}{hydrogens}{_counted('+' if charge > 0 else '-', abs(charge))}]"


def _counted(sign: str, count: int) -> str:
    return f"{sign}{count}" if count > 1 else sign * count


def _with_stereo(label: str, atom_or_bond: Any) -> str:
    if atom_or_bond.HasProp(_CIP_CODE):
        label = f"{label}({atom_or_bond.GetProp(_CIP_CODE)})"
    return sys.intern(label)


def parse_smiles(text: str) -> RdkitMolecule:
    if not isinstance(text, str):
        raise InvalidTypeError(f"a SMILES must be a string, not {type(text).__name__}")
    smiles = text.strip()
    # RDKit would stop at such a character, and give the molecule before it.
    if not (smiles.isascii() and smiles.isprintable()):
        stray = next(letter for letter in smiles if not (letter.isascii() and letter.isprintable()))
        raise InvalidValueError(f"the SMILES {quoted(smiles)} cannot hold {stray!r}")
    chem = _rdkit("Chem")

    def parse(sanitize: bool) -> Any:
        options = chem.SmilesParserParams()
        options.parseName = False  # or "CC O" would be ethane, with the name O
        options.sanitize = sanitize
        return chem.MolFromSmiles(smiles, options)

    advice = "check its symbols, brackets and ring numbers, and that it has no space"
    return _accepted(parse, f"the SMILES {quoted(smiles)}", advice)


def parse_mol_block(block: str) -> RdkitMolecule:
    """One molecule of an SDF, from its title to ``M  END``."""
    chem = _rdkit("Chem")
    advice = "check its counts, and the columns of its atoms and bonds"
    return _accepted(lambda sanitize: chem.MolFromMolBlock(block, sanitize), "the molecule", advice)


def _accepted(parse: Callable[[bool], Any], what: str, syntax_advice: str) -> Any:
    """RDKit's parsers give None and log the cause. `parse` is told whether to check the chemistry."""
    with _rdkit("rdBase").BlockLogs():
        if (molecule := parse(True)) is not None:
            return molecule
        unchecked = parse(False)
        problems = () if unchecked is None else _rdkit("Chem").DetectChemistryProblems(unchecked)
    cause = " ".join(problems[0].Message().split()) if problems else syntax_advice
    raise InvalidValueError(f"RDKit rejects {what}: {cause}")


def _rdkit(module: str) -> ModuleType:
    return import_extra(f"rdkit.{module}", "chem")
