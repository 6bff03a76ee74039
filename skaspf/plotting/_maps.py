"""The paper's two figures: one matrix, observed above the diagonal and predicted below."""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from skaspf.core.contacts import CUTOFF, MIN_SEPARATION, as_maps, as_square
from skaspf.core.protein import Protein
from skaspf.core.samples import as_proteins
from skaspf.metrics import unwrap

if TYPE_CHECKING:
    from matplotlib.axes import Axes
from skaspf.plotting._inputs import only_one

_UNSEEN = "#e3e3e3"
_MOST_CELLS = 1000  # along a side; a longer chain is drawn in blocks, as matplotlib takes 50 bytes a cell


def _one_map(y: Any, name: str) -> np.ndarray:
    return as_square(only_one(as_maps(y), name), name)


class _MapDisplay(ABC):
    def __init__(self, y_true: Any, y_pred: Any, name: str | None) -> None:
        self.y_true = None if y_true is None else _one_map(y_true, "y_true")
        self.y_pred = _one_map(y_pred, "y_pred")
        self.name = y_true.id if name is None and isinstance(y_true, Protein) else name
        if self.y_true is not None and self.y_true.shape != self.y_pred.shape:
            raise ValueError(f"y_true has {len(self.y_true)} residues but y_pred has {len(self.y_pred)}")

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: Any = None, *, ax: "Axes | None" = None, **options: Any) -> Self:
        """Predict one protein's map and draw it.

        Parameters
        ----------
        estimator : estimator
            A fitted map estimator, or a pipeline or search that ends in one.
        X : Protein, str or path
            One sample, as the estimator takes it.
        y : array-like of shape (L, L), optional
            The true map; by default that of the protein's structure, if it has one.
        ax : matplotlib Axes, optional
            Where to draw; a new figure by default.
        **options
            The keyword parameters of the class.
        """
        estimator, X = unwrap(estimator, X)
        protein = only_one(as_proteins(X), "X")
        if y is None and protein.observed.any():
            y = protein
        return cls.from_predictions(y, estimator.predict([protein]), ax=ax, **{"name": protein.id, **options})

    @classmethod
    def from_predictions(cls, y_true: Any, y_pred: Any, *, ax: "Axes | None" = None, **options: Any) -> Self:
        """Draw a predicted map.

        Parameters
        ----------
        y_true, y_pred, **options
            The parameters of the class.
        ax : matplotlib Axes, optional
            Where to draw; a new figure by default.
        """
        return cls(y_true, y_pred, **options).plot(ax)

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        if ax is None:
            import matplotlib.pyplot as plt

            _, ax = plt.subplots(figsize=(6.4, 5.8), layout="constrained")
        self.ax_, self.figure_ = ax, ax.figure
        length, end = len(self.y_pred), len(self.y_pred) + 0.5
        block = math.ceil(length / _MOST_CELLS)
        edge = end + -length % block
        self._draw(ax, block, origin="upper", extent=(0.5, edge, edge, 0.5))
        ax.set(xlabel="residue", ylabel="residue", xlim=(0.5, end), ylim=(end, 0.5))
        ax.locator_params(integer=True, steps=[1, 2, 5, 10], nbins=6)
        layout = "predicted" if self.y_true is None else "observed above the diagonal, predicted below"
        ax.set_title(f"{self.name[:50]}\n{layout}" if self.name else layout, fontsize="medium", parse_math=False)
        if self.y_true is not None:
            ax.plot([0.5, end], [0.5, end], color="black", linewidth=0.5, scalex=False, scaley=False)
        return self

    @abstractmethod
    def _draw(self, ax: "Axes", block: int, **placement: Any) -> None: ...

    def _combined(self) -> np.ndarray:
        if self.y_true is None:
            return self.y_pred
        return np.where(np.tri(len(self.y_pred), k=-1, dtype=bool), self.y_pred, self.y_true)


class DistanceMapDisplay(_MapDisplay):
    """Distances from red (near) to blue (far), observed above the diagonal and predicted below. Unseen pairs are grey.

    Make one with `from_estimator` or `from_predictions`.

    Parameters
    ----------
    y_true : array-like of shape (L, L), Protein or None
        The true distances in Å. Without them, the prediction fills both halves.
    y_pred : array-like of shape (L, L)
        The predicted distances in Å.
    name : str, optional
        The title; by default the protein's id.
    max_distance : float, optional
        The far end of the colour scale in Å; by default the largest distance shown.
    cmap : str or matplotlib Colormap, default="RdYlBu"

    Attributes
    ----------
    im_, colorbar_, ax_, figure_
        What matplotlib drew.

    Examples
    --------
    >>> display = DistanceMapDisplay.from_predictions(np.full((2, 2), 5.0), np.full((2, 2), 7.0))
    >>> display.im_.get_array().tolist()
    [[5.0, 5.0], [7.0, 5.0]]
    """

    def __init__(
        self,
        y_true: Any,
        y_pred: Any,
        *,
        name: str | None = None,
        max_distance: float | None = None,
        cmap: Any = "RdYlBu",
    ) -> None:
        super().__init__(y_true, y_pred, name)
        self.max_distance = max_distance
        self.cmap = cmap

    def _draw(self, ax: "Axes", block: int, **placement: Any) -> None:
        from matplotlib import colormaps

        colours = colormaps.get_cmap(self.cmap).with_extremes(bad=_UNSEEN)
        distances = self._combined()[::block, ::block]
        self.im_ = ax.imshow(
            distances, cmap=colours, vmin=0, vmax=self.max_distance, interpolation_stage="data", **placement
        )
        extend = "neither" if self.max_distance is None else "max"
        self.colorbar_ = ax.figure.colorbar(self.im_, ax=ax, label="Cβ distance (Å)", extend=extend, shrink=0.8)


class ContactMapDisplay(_MapDisplay):
    """Observed contacts above the diagonal and predicted ones below, coloured by whether they are right.

    Make one with `from_estimator` or `from_predictions`.

    Parameters
    ----------
    y_true : array-like of shape (L, L), Protein or None
        The true distances in Å. Without them, the prediction fills both halves.
    y_pred : array-like of shape (L, L)
        The predicted distances in Å, or Boolean contacts.
    name : str, optional
        The title; by default the protein's id.
    cutoff : float, default=8.0
        A contact is a distance under this, in Å.
    min_separation : int, default=7
        Contacts nearer the diagonal than this, which no score counts, are drawn faintly.

    Attributes
    ----------
    im_, legend_, ax_, figure_
        What matplotlib drew. The values of the image are indices into `KINDS`.

    Examples
    --------
    >>> display = ContactMapDisplay.from_predictions(np.full((9, 9), 20.0), np.full((9, 9), 5.0))
    >>> display.KINDS[display.im_.get_array()[8, 0]]
    'wrong'
    """

    KINDS = ("none", "unseen", "not scored", "observed", "predicted", "right", "wrong")
    _COLOURS = ("white", _UNSEEN, "#a6a6a6", "#222222", "#222222", "#0b62b0", "#e8590c")

    def __init__(
        self,
        y_true: Any,
        y_pred: Any,
        *,
        name: str | None = None,
        cutoff: float = CUTOFF,
        min_separation: int = MIN_SEPARATION,
    ) -> None:
        super().__init__(y_true, y_pred, name)
        self.cutoff = cutoff
        self.min_separation = min_separation

    def _kinds(self) -> np.ndarray:
        code = {kind: np.uint8(k) for k, kind in enumerate(self.KINDS)}
        distances = self._combined()
        below = np.tri(len(distances), k=-self.min_separation, dtype=bool)
        contacts = np.where(below | below.T, code["predicted"], code["not scored"])
        if self.y_true is not None:
            contacts[below.T] = code["observed"]
            contacts[below] = np.where(self.y_true[below] < self.cutoff, code["right"], code["wrong"])
            contacts[np.isnan(self.y_true)] = code["not scored"]
        return np.where(distances < self.cutoff, contacts, np.where(np.isnan(distances), code["unseen"], code["none"]))

    def _draw(self, ax: "Axes", block: int, **placement: Any) -> None:
        from matplotlib.colors import ListedColormap, NoNorm
        from matplotlib.patches import Patch

        kinds, starts = self._kinds(), np.arange(0, len(self.y_pred), block)
        kinds = np.maximum.reduceat(np.maximum.reduceat(kinds, starts), starts, axis=1)  # a lone contact still shows
        colours = ListedColormap(self._COLOURS)
        self.im_ = ax.imshow(kinds, cmap=colours, norm=NoNorm(), interpolation_stage="rgba", **placement)
        shown = [k for k in (3, 4, 5, 6, 2, 1) if (kinds == k).any()]
        self.legend_ = ax.legend(
            handles=[Patch(color=self._COLOURS[k], label=self.KINDS[k]) for k in shown],
            title=f"under {self.cutoff:g} Å",
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            frameon=False,
            handlelength=0.8,
        )
