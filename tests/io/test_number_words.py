import re

import numpy as np

from kelpy.io.words import NOT_PLAIN, Words

PIECES = ["0", "7", "007", "9" * 15, "9" * 16, "-1", "a", "é", "1:", "/", "abcdefgh", "\n", "\n\n"]
SPACES = [" ", " ", "  ", "\t", "\x1c", "\xa0", "\u2028", ""]


def test_words_are_those_that_split_finds(rng):
    for _ in range(300):
        text = "".join(rng.choice(PIECES) + rng.choice(SPACES) for _ in range(rng.randrange(12)))
        lines = {number: line.split() for number, line in enumerate(text.split("\n"), 1) if line.split()}
        words = Words(text)
        assert words.line_numbers.tolist() == list(lines)
        assert words.n_words.tolist() == list(map(len, lines.values()))
        assert words.texts(words.firsts + 1, words.n_words - 1) == tuple(
            " ".join(line[1:]) for line in lines.values()
        )
        assert words.plain_wholes(np.arange(len(text.split()))).tolist() == [
            int(word) if re.fullmatch("[0-9]{1,15}", word) else NOT_PLAIN for word in text.split()
        ]
