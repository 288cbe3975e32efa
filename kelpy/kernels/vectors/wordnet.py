"""Looks terms up in WordNet, through NLTK."""

import os
from pathlib import Path
from typing import Any

from kelpy._errors import import_extra
from kelpy.structures.words.spelling import lemma_and_tag

# WordNet's part of speech, by the first letter of a tag.
_PARTS_OF_SPEECH = {"n": "n", "v": "v", "j": "a", "a": "a", "r": "r"}


def open_wordnet(source: Any) -> Any:
    """A reader: the one given, one for a folder, or else NLTK's own."""
    corpus = import_extra("nltk.corpus", "wordnet")
    if isinstance(source, str | os.PathLike):
        from kelpy.kernels.vectors.wordnet_folder import read_wordnet

        return read_wordnet(Path(source))
    if source is not None:
        return source
    try:
        corpus.wordnet.ensure_loaded()
    except LookupError:
        raise LookupError(
            "NLTK has no WordNet: run nltk.download('wordnet'), or pass wordnet=FOLDER"
        ) from None
    return corpus.wordnet


def hypernyms_of(reader: Any, term: str) -> dict[Any, int]:
    """The term's senses and all above them, each with the fewest steps to it."""
    lemma, tag = lemma_and_tag(term)
    part_of_speech = None if tag is None else _PARTS_OF_SPEECH.get(tag[0].lower())
    if tag is not None and part_of_speech is None:
        return {}
    level = reader.synsets(lemma.replace(" ", "_"), part_of_speech)
    found: dict[Any, int] = {}
    steps = 0
    while level:
        new = [synset for synset in dict.fromkeys(level) if synset not in found]
        found |= dict.fromkeys(new, steps)
        level = [above for synset in new for above in synset.hypernyms() + synset.instance_hypernyms()]
        steps += 1
    return found
