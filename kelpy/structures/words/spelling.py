"""How a node's label spells a word: ``LEX##lemma::pos``, where the prefix and the tag may be absent."""

WORD_PREFIX = "LEX##"


def split_word(word: str) -> tuple[str, str | None]:
    """The lemma and the part of speech in ``lemma::pos``. Either may hold colons, and neither is empty."""
    separator = word.rfind("::", 1, len(word) - 1)
    if separator < 0:
        return word, None
    return word[:separator], word[separator + len("::") :]


def bare_word(label: str) -> str:
    return label.removeprefix(WORD_PREFIX)


def lemma_and_tag(label: str) -> tuple[str, str | None]:
    return split_word(bare_word(label))
