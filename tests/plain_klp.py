"""What KeLP makes of a line of its format, by rules that are stricter than our reader's in some places.

Each function raises where KeLP would. A label comes back as its text, less a NOTYPE## before it.
"""

import re


def element(text):
    kind, separator, content = text.partition("##")
    if not separator:
        return text
    assert kind in ("NOTYPE", "LEX", "POS", "SYNT", "COMP")
    if kind == "LEX":
        assert "::" in content
    if kind == "COMP":
        opening, comma, closing = map(content.index, "<,>")
        assert "::" in content[opening + 1 : comma]
        assert "::" in content[comma + 1 : closing]
    return content if kind == "NOTYPE" else text


def tree(text):
    """(label, children). Only brackets end a label, and spaces count for nothing."""
    assert not re.search(" [^()]", text)  # which would open a bracket
    stack = [("", [])]
    for label, closings in re.findall(r"\(([^()]*)(\)*)", text.replace(" ", "")):
        stack.append((element(label), []))
        for _ in closings:
            node = stack.pop()
            stack[-1][1].append(node)
    [(_, [root])] = stack
    return root


def graph(text):
    nodes, *arcs = text.split("%%")
    labels = {int(node.split(" ")[0]): element(node.split(" ")[1]) for node in nodes.split("&&")}
    places = {node: place for place, node in enumerate(labels)}
    ends = [[places[int(end)] for end in arc.split(" ")] for arc in arcs[0].split("&&")] if arcs else []
    return list(labels.values()), ends


def sparse(text):
    items = [item.rsplit(":", 1) for item in text.split(" ")] if text else []
    return {name: float(value) for name, value in items}


BODIES = {
    "T": tree,
    "G": graph,
    "V": sparse,
    "DV": lambda text: [float(value) for value in re.split("[ ,;]", text)],
    "SQ": lambda text: [element(token) for token in re.findall(r"\(([^)]*)\)", text)],
    "S": str,
}


def representations(text):
    """Any |E ends a representation."""
    parts = {}
    while text := text.strip(" "):
        end = text.index("|E")
        kind, name, body = re.fullmatch(r"\|B(\w+):([^|]*)\|(.*)", text[:end]).groups()
        parts[name] = BODIES[kind](body.strip(" "))
        text = text[text.index("|", end + 1) + 1 :]
    return parts


def example(text):
    """A dict; or a pair's two members and its own dict. A pair's marks count wherever they are."""
    text = text.strip(" ")
    if not text.startswith("|<|"):
        return representations(text)
    inside, _, own = text[3:].rpartition("|>|")
    for mark in re.finditer(r"\|,\|", inside):
        first = inside[: mark.start()]
        if first.count("|<|") == first.count("|,|"):
            return example(first), example(inside[mark.end() :]), representations(own)
    raise AssertionError("the pair has no separator")


def line(text):
    start = text.index("|")
    labels = [label for label in text[:start].split(" ") if label]
    for label in labels:
        for value in label.split(":")[1:]:
            float(value)
    return labels, example(text[start:])
