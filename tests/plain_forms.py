"""Slow, plain ways to make and print trees and to split sentences: oracles for the compiled ones."""

import ast
import re
import unicodedata

from kelpy import Tree

_ITEM = re.compile(r"[()]|(?:\\[()\\ \t\n]|[^() \t\n])+")
_COARSE_TAGS = {"NOUN": "n", "PROPN": "n", "VERB": "v", "AUX": "v", "ADJ": "j", "ADV": "r"}
_TOKEN = re.compile(r"</?[eE][12]>|\w[\w\u0300]*|[^\w\s]\u0300*")


def parse(text):
    """The trees of well-formed text, in which each bracket has a label, and the spaces are ASCII."""
    stack = [[]]
    for item in _ITEM.findall(text):
        if item == "(":
            stack.append([])
        elif item == ")":
            label, *children = stack.pop()
            stack[-1].append(Tree(label, children))
        else:
            stack[-1].append(re.sub(r"\\([()\\ \t\n])", r"\1", item))
    return stack[0]


def brackets(tree, is_root=True):
    label = re.sub(r"[()\\]|[^\S\x1c-\x1f]", r"\\\g<0>", tree.label)
    if not (is_root or tree.children):
        return label
    return "(" + " ".join([label, *(brackets(child, False) for child in tree.children)]) + ")"


def from_ast(node, identifiers, constants):
    if isinstance(node, ast.Constant | ast.MatchSingleton):
        is_huge = isinstance(node.value, int) and node.value.bit_length() > 2000
        return Tree(type(node).__name__, [(hex if is_huge else repr)(node.value)] if constants else [])
    children = []
    for field, value in ast.iter_fields(node):
        if field in ("ctx", "kind", "type_comment", "type_ignores"):
            continue
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, ast.AST):
                children.append(from_ast(item, identifiers, constants))
            elif identifiers and item and isinstance(item, str):
                children.append(item)
    return Tree(type(node).__name__, children)


def dependency_shapes(words, keep_punctuation):
    """Each word has an id from 1, a lemma, a upos, an xpos, a deprel, and its head's id or 0."""

    def kept_under(head):
        found = []
        for word in words:
            if word.head == head:
                found += [word] if keep_punctuation or word.upos != "PUNCT" else kept_under(word.id)
        return sorted(found, key=lambda word: word.id)

    def shapes(word, head_name):
        name = f"{word.lemma}::{_COARSE_TAGS.get(word.upos, word.upos.lower())}"
        lexical, tag, relation = f"LEX##{name}", f"POS##{word.xpos}", f"SYNT##{word.deprel}"
        composed = f"COMP##{word.deprel}<{head_name},{name}>"
        dependents = kept_under(word.id)
        n_left = sum(other.id < word.id for other in dependents)
        below = by_shape([shapes(other, name) for other in dependents])
        own = Tree(tag, [lexical])
        return {
            "grct": Tree(relation, [*below["grct"][:n_left], own, *below["grct"][n_left:]]),
            "lct": Tree(lexical, [*below["lct"], tag, relation]),
            "loct": Tree(lexical, below["loct"]),
            "cgrct": Tree(composed, [*below["cgrct"][:n_left], own, *below["cgrct"][n_left:]]),
            "clct": Tree(composed, [*below["clct"], tag, relation, lexical]),
        }

    def by_shape(examples):
        return {name: [own[name] for own in examples] for name in ("grct", "lct", "loct", "cgrct", "clct")}

    roots = by_shape([shapes(root, "*::*") for root in kept_under(0)])
    return {name: trees[0] if len(trees) == 1 else Tree("ROOT", trees) for name, trees in roots.items()}


def marked_sentence(text):
    """The tokens and the two spans; or None unless each tag comes once, and they make two spans apart."""
    is_mark = [unicodedata.category(own)[0] == "M" or own in "\u200c\u200d\xad" for own in text]
    outline = "".join("\u0300" if mark else own for own, mark in zip(text, is_mark, strict=True))
    tokens = []
    places = {tag: [] for tag in ("<e1>", "</e1>", "<e2>", "</e2>")}
    for found in _TOKEN.finditer(outline):
        if found.group().lower() in places:
            places[found.group().lower()].append(len(tokens))
        else:
            tokens.append(text[found.start() : found.end()])
    if any(len(own) != 1 for own in places.values()):
        return None
    [a], [b], [c], [d] = places.values()
    return (tuple(tokens), (a, b), (c, d)) if a <= b <= c <= d or c <= d <= a <= b else None


def random_tree(rng, labels, depth=4):
    n_children = rng.randint(0, 3) if depth else 0
    return Tree(rng.choice(labels), [random_tree(rng, labels, depth - 1) for _ in range(n_children)])
