"""Reduces a curve to what a given width can show, hiding no spike and no NaN.

Sampling, and pyqtgraph's own `peak` mode, lose one-point spikes, the last point, and whatever
shares a bin with a NaN. Here each column of pixels keeps its first, least, greatest and last
finite value, and says whether it held a non-finite one.
"""

from dataclasses import dataclass

import numpy as np

from gammadoctor.model.run import Floats


@dataclass(frozen=True)
class Thinned:
    """What to draw.

    Attributes:
        y: NaN where the line breaks.
        dots: Indices of points with no finite neighbour, which a line would not show.
        gaps: The x of non-finite values.
    """

    x: Floats
    y: Floats
    dots: np.typing.NDArray[np.intp]
    gaps: Floats


class Thinner:
    """One curve with ascending, finite x, ready to be thinned again at each pan and zoom."""

    def __init__(self, x: Floats, y: Floats) -> None:
        finite = np.isfinite(y)
        self.x, self.y = x, y if finite.all() else np.where(finite, y, np.nan)
        self.gaps = x[~finite]

    def thin(self, left: float, right: float, columns: int) -> Thinned:
        """The part between two x, with one neighbour on either side so that lines run off it."""
        edges = np.linspace(left, right, max(1, columns) + 1)
        first = max(0, int(self.x.searchsorted(left)) - 1)
        end = min(len(self.x), int(self.x.searchsorted(right, "right")) + 1)
        x, y = self.x[first:end], self.y[first:end]
        gaps = self.gaps[self.gaps.searchsorted(left) : self.gaps.searchsorted(right, "right")]
        if len(gaps) > columns:
            gaps = gaps[_starts(gaps, edges)]
        if len(x) > 2 * columns:
            starts = _starts(x, edges)
            lasts = np.append(starts[1:], len(x)) - 1
            low, high = np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)
            opening = np.where(np.isnan(y[starts]), low, y[starts])
            closing = np.where(np.isnan(y[lasts]), high, y[lasts])
            x = np.column_stack([x[starts], x[starts], x[lasts], x[lasts]]).ravel()
            y = np.column_stack([opening, low, high, closing]).ravel()
            moved = np.append(True, (x[1:] != x[:-1]) | (y[1:] != y[:-1]))
            x, y = x[moved], y[moved]
        broken = np.pad(np.isnan(y), 1, constant_values=True)
        return Thinned(x, y, np.flatnonzero(~broken[1:-1] & broken[:-2] & broken[2:]), gaps)


def _starts(x: Floats, edges: Floats) -> np.typing.NDArray[np.intp]:
    """Where each column that holds a point begins."""
    starts = np.concatenate([[0], x.searchsorted(edges[:-1]), [x.searchsorted(edges[-1], "right")]])
    return starts[np.diff(starts, append=len(x)) > 0]
