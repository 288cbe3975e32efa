"""What the pictures share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from kelpy._errors import import_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

pyplot = import_extra("matplotlib.pyplot", "plot")

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # labels are users' text, and may hold $ or \


def figure_of(ax: Axes) -> Figure:
    return cast("Figure", ax.figure)  # or the subfigure, if the user's axes are on one
