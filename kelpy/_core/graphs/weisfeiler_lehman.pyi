from kelpy._core.graphs.graph_rows import GraphRows
from kelpy._types import Indices, Numbers

def neighbourhoods(graphs: GraphRows, first: int, stop: int, labels: Numbers) -> tuple[Numbers, Indices]: ...
