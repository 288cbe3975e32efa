from kelpy._core.graph_rows import GraphRows
from kelpy._types import Indices, Numbers

def neighbourhoods(graphs: GraphRows, first: int, stop: int, labels: Numbers) -> tuple[Numbers, Indices]: ...
