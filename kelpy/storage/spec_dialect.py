"""Where KeLP spells a spec in another way than our parameters' declarations do."""

from collections.abc import Mapping
from typing import Any

from kelpy.storage.registry import KERNEL_TYPE_KEY, SIMILARITY_TYPE_KEY

NO_CUT = 2**31 - 1  # Java's largest int; KeLP would read null as 0

_CUT_KEY = "maxSubseqLeng"
_COMPOSITIONAL_TYPES = {
    "sum": "CompositionalNodeSimilaritySum",
    "product": "CompositionalNodeSimilarityProduct",
    "dilation": "CompositionalNodeSimilarityDilation",
}
_OPERATORS = {type_name.lower(): operator for operator, type_name in _COMPOSITIONAL_TYPES.items()}
_WHERE_KELP_KEEPS_VECTORS = ("enrichmentName", "representationToBeEnriched")
_FOR_PLAIN_WORDS = ("allowDifferentPOS", "ignorePosInLemmaMatches")


def in_kelps_spelling(spec: Mapping[str, Any]) -> dict[str, Any]:
    """One kernel's or similarity's spec, in the form that KeLP reads, if it has one that says the same."""
    spelled = dict(spec)
    if spec.get(KERNEL_TYPE_KEY) == "sptk":
        spelled.setdefault(
            "nodeSimilarity", {SIMILARITY_TYPE_KEY: "exactMatching", "ignorePosOnLexicals": False}
        )
        if spec[_CUT_KEY] is None:
            spelled[_CUT_KEY] = NO_CUT
    is_compositional = spec.get(SIMILARITY_TYPE_KEY) == "compositional"
    if is_compositional and not spec["smoothWords"] and spec["operator"] in _COMPOSITIONAL_TYPES:
        spelled[SIMILARITY_TYPE_KEY] = _COMPOSITIONAL_TYPES[spelled.pop("operator")]
        del spelled["smoothWords"]
    return spelled


def in_our_spelling(spec: Any) -> Any:
    """Undo `in_kelps_spelling`, and drop what KeLP writes but changes no value. Anything else is left."""
    if not isinstance(spec, Mapping):
        return spec
    spelled = dict(spec)
    if KERNEL_TYPE_KEY in spec:
        if str(spec[KERNEL_TYPE_KEY]).lower() in ("ptk", "sptk") and spec.get(_CUT_KEY) == NO_CUT:
            spelled[_CUT_KEY] = None
        return spelled
    ignored = [*_WHERE_KELP_KEEPS_VECTORS]
    if spec.get("kernel") is None:  # between two words' vectors; null is their dot product
        ignored.append("kernel")
    if operator := _OPERATORS.get(str(spec.get(SIMILARITY_TYPE_KEY)).lower()):
        spelled = {"operator": operator, "smoothWords": False} | spelled
        spelled[SIMILARITY_TYPE_KEY] = "compositional"
        ignored += _FOR_PLAIN_WORDS  # which these types never smooth
    return {key: value for key, value in spelled.items() if key not in ignored}
