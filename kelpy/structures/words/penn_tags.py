"""Finds a word's universal tag, where a parser gave only the Penn Treebank's."""

UNKNOWN_CLASS = (
    "a word has neither a universal tag nor a Penn tag, so its word class is unknown, "
    "and it stays even if it is punctuation"
)

# Those of Universal Dependencies, with the older CONJ and PRT, and spaCy's SPACE.
_PENN_TAGS = {
    "ADJ": "JJ JJR JJS AFX",
    "ADP": "IN RP",
    "ADV": "RB RBR RBS WRB",
    "AUX": "MD",
    "CCONJ": "CC",
    "CONJ": "",
    "DET": "DT PDT WDT",
    "INTJ": "UH",
    "NOUN": "NN NNS",
    "NUM": "CD",
    "PART": "POS TO",
    "PRON": "EX PRP PRP$ WP WP$",
    "PROPN": "NNP NNPS",
    "PRT": "",
    "PUNCT": ". , : `` '' ( ) -LRB- -RRB- HYPH NFP",
    "SCONJ": "",
    "SPACE": "_SP",
    "SYM": "SYM $ #",
    "VERB": "VB VBD VBG VBN VBP VBZ",
    "X": "FW LS ADD GW XX",
}
_UNIVERSAL_TAGS = {penn: universal for universal, tags in _PENN_TAGS.items() for penn in tags.split()}


def universal_tag_of(given: str, tag: str, relation: str) -> str | None:
    """`given` is what stands in the universal tag's place, which may be a Penn tag. None is no clue."""
    if given in _PENN_TAGS:
        return given
    if relation.lower() == "punct":
        return "PUNCT"
    return _UNIVERSAL_TAGS.get(tag.upper()) or _UNIVERSAL_TAGS.get(given)
