"""Retrieves medical abstracts with the latent semantic kernel.

    python examples/retrieval.py FOLDER

FOLDER has MED.ALL, MED.QRY and MED.REL: the abstracts, queries and judgements of MED, a SMART collection.
"""

import argparse
import re
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import average_precision_score

import kelpy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder
abstracts, questions = (
    re.split(r"\.I \d+\s+\.W", (folder / name).read_text())[1:] for name in ("MED.ALL", "MED.QRY")
)
tfidf = TfidfVectorizer(stop_words="english")
documents, queries = tfidf.fit_transform(abstracts), tfidf.transform(questions)
relevant = np.zeros((len(questions), len(abstracts)), bool)
for query, _, document, _ in np.loadtxt(folder / "MED.REL", int):
    relevant[query - 1, document - 1] = True

latent = kelpy.LatentSemanticKernel(kelpy.LinearKernel(), n_components=50).fit(documents)
for name, kernel in ("shared terms", kelpy.LinearKernel()), ("latent space", latent):
    scores = kernel.normalized().gram(queries, documents)
    print(
        f"{name}: mean average precision {np.mean(list(map(average_precision_score, relevant, scores))):.3f}"
    )
