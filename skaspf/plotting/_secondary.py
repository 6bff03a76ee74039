"""Observed and predicted secondary structure along a chain."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skaspf.core.states import encode_states, reduce_probabilities, reduce_states, runs
from skaspf.metrics import q3_score, unwrap
from skaspf.plotting._inputs import only_one

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAMES = ("helix", "strand", "loop")
_COLOURS = np.array(["#d1495b", "#0b62b0", "#8d8d8d"])
_THICKNESS = (0.3, 0.2, 0.04)
_TRACK = 0.45  # the height of a track, where confidence runs from 0 to 1


class SecondaryStructureDisplay:
    """Observed and predicted states as tracks along the chain, above the confidence of each prediction.

    Make one with `from_estimator` or `from_predictions`. Unseen residues leave a gap.

    Parameters
    ----------
    y_true, y_pred : str or None
        The observed and the predicted states of one chain. Either may be missing.
    probabilities : array-like of shape (L, 3) or (L, 8), optional
        From ``predict_proba``. The confidence of a residue is the probability of its predicted state.
    name : str, optional
        The title.
    reduction : {"dssp", "stride", "define", "jpred"}, default="dssp"
        How eight states become three.

    Attributes
    ----------
    confidence_ : ndarray of shape (L,) or None
    legend_, ax_, figure_
        What matplotlib drew.

    Examples
    --------
    >>> SecondaryStructureDisplay.from_predictions("LHHHHLEEL?", "LLHHHLEELL").ax_.get_title()
    'Q3 89% (dssp reduction)'
    """

    def __init__(
        self,
        y_true: str | None,
        y_pred: str | None,
        *,
        probabilities: ArrayLike | None = None,
        name: str | None = None,
        reduction: str = "dssp",
    ) -> None:
        self.y_true, self.y_pred = (None if y is None else reduce_states(y, reduction) for y in (y_true, y_pred))
        self.name = name
        self.reduction = reduction
        if len({len(y) for y in (y_true, y_pred) if y}) != 1:
            raise ValueError("give observed or predicted states, or both at one length")
        self.confidence_ = None
        if probabilities is not None:
            table = np.asarray(probabilities, float)
            if self.y_pred is None or table.shape not in ((len(self.y_pred), 3), (len(self.y_pred), 8)):
                raise ValueError(f"probabilities must have a row for each predicted state, not shape {table.shape}")
            self.confidence_ = reduce_probabilities(table, reduction)[np.arange(len(table)), encode_states(self.y_pred)]

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any, y: str | None = None, *, ax: "Axes | None" = None, **options: Any
    ) -> Self:
        """Predict one protein's states and draw them.

        Parameters
        ----------
        estimator : estimator
            A fitted classifier of `skaspf.secondary`, or a pipeline or search that ends in one.
        X : Protein, str or path
            One sample, as the estimator takes it.
        y : str, optional
            The observed states; by default those of the protein's structure, if it has one.
        ax : matplotlib Axes, optional
            Where to draw; a new figure by default.
        **options
            The keyword parameters of the class.
        """
        from skaspf.secondary._base import as_chains

        estimator, X = unwrap(estimator, X)
        protein = only_one(as_chains(X), "X")
        observed = estimator.observed_states(protein, y)[0] if y is not None or protein.observed.any() else None
        predicted, probabilities = estimator.predict_chain(protein)
        defaults = {"probabilities": probabilities, "name": protein.id, "reduction": estimator.reduction or "dssp"}
        return cls.from_predictions(observed, predicted, ax=ax, **defaults | options)

    @classmethod
    def from_predictions(
        cls, y_true: str | None, y_pred: str | None, *, ax: "Axes | None" = None, **options: Any
    ) -> Self:
        """Draw states on `ax`, or on a new figure. The other parameters are those of the class."""
        return cls(y_true, y_pred, **options).plot(ax)

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        from matplotlib.patches import Patch

        if ax is None:
            import matplotlib.pyplot as plt

            _, ax = plt.subplots(figsize=(10, 2.8), layout="constrained")
        self.ax_, self.figure_ = ax, ax.figure
        length = len(self.y_true or self.y_pred or "")
        ticks, top = {}, 0.0
        if self.y_pred and self.confidence_ is not None:
            for state, colour in enumerate(_COLOURS):
                heights = np.where(encode_states(self.y_pred) == state, self.confidence_, 0)
                ax.stairs(heights, np.arange(length + 1) + 0.5, fill=True, color=colour, alpha=0.55, linewidth=0)
            ticks, top = {0.0: "0", 0.5: "confidence  0.5", 1.0: "1"}, 1.1
        for label, states in ("predicted", self.y_pred), ("observed", self.y_true):
            if states:
                _draw_track(ax, encode_states(states), top + _TRACK / 2)
                ticks[top + _TRACK / 2], top = label, top + _TRACK
        ax.set(xlim=(0.5, length + 0.5), ylim=(0, top), xlabel="residue")
        ax.set_yticks(list(ticks), list(ticks.values()))
        ax.locator_params("x", integer=True, steps=[1, 2, 5, 10])
        ax.spines[["top", "right", "left"]].set_visible(False)
        handles = [Patch(color=colour, label=name) for colour, name in zip(_COLOURS, _NAMES, strict=True)]
        self.legend_ = ax.legend(handles=handles, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        title = [self.name[:50]] if self.name else []
        if self.y_pred and self.y_true and self.y_true.strip("?"):
            title.append(f"Q3 {q3_score(self.y_true, self.y_pred):.0%} ({self.reduction} reduction)")
        ax.set_title(": ".join(title), fontsize="medium", parse_math=False)
        return self


def _draw_track(ax: "Axes", states: np.ndarray, middle: float) -> None:
    starts, stops = runs(states)
    segments = np.column_stack([starts + 0.5, stops - starts])
    for state, (colour, thickness) in enumerate(zip(_COLOURS, _THICKNESS, strict=True)):
        ax.broken_barh(
            segments[states[starts] == state].tolist(), (middle - thickness / 2, thickness), facecolor=colour
        )
