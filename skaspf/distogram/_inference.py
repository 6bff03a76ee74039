"""Running the network over a chain of any length."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import torch

from skaspf.core.distogram import Distogram
from skaspf.distogram._bins import EDGES
from skaspf.distogram._network import DistogramNetwork
from skaspf.distogram._templates import Templates
from skaspf.language.backbone import Backbone, read
from skaspf.language.training import with_weights
from skaspf.language.windows import MAX_WINDOW, nearest_window, windows
from skaspf.templates import Threader
from skaspf.templates._base import Findings


@torch.no_grad()
def window_distogram(
    network: DistogramNetwork, backbone: Backbone, sequence: str, templates: Templates | None
) -> Distogram:
    """Predict a sequence that fits the language model."""
    reading = read(backbone, sequence)
    with backbone.precision():
        pairs, _ = network(reading, [*map(backbone.tensor, templates or ())])
        probabilities = network.distance_logits(pairs).softmax(-1).cpu().numpy()
    probabilities[np.diag_indices(len(sequence))] = np.eye(len(EDGES) - 1)[0]
    return Distogram(probabilities, EDGES)


class Predictor:
    """A fitted network at work. The last window is kept, so that a chain's map and distogram cost one pass."""

    def __init__(self, backbone: Backbone, weights: dict[str, np.ndarray], threader: Threader | None) -> None:
        self.backbone, self.threader = backbone, threader
        self.network = with_weights(DistogramNetwork(backbone.shape), weights).to(backbone.device)
        self.window = lru_cache(maxsize=1)(self._window)

    def _window(self, findings: Findings, start: int, stop: int) -> Distogram:
        templates, span = self.threader and Templates.aligned(self.threader, findings.hits), slice(start, stop)
        sequence = findings.query.sequence[span]
        return window_distogram(self.network, self.backbone, sequence, templates and templates.crop(span))

    def view(self, findings: Findings, view: Callable[[Distogram], np.ndarray]) -> np.ndarray:
        """Return a function of each pair's distribution."""
        return stitch(len(findings.query), lambda span: self.window(findings, span.start, span.stop), view)


def stitch(
    length: int, predict: Callable[[slice], Distogram], view: Callable[[Distogram], np.ndarray], size: int = MAX_WINDOW
) -> np.ndarray:
    """Return a `view`, L × L × anything, of a whole chain's distogram, holding only one window's at a time.

    A pair comes from the window in which it is most central. One that no window holds gets the mean distribution of
    the first window's pairs at half its length or more: far, and very uncertain.
    """
    spans = windows(length, size)
    distogram = predict(spans[0])
    if len(spans) == 1:
        return view(distogram)
    remote = distogram.probabilities[np.triu_indices(size, size // 2)].mean(axis=0, dtype=float).astype(np.float32)
    unknown = view(Distogram(np.tile(remote, (2, 2, 1)), distogram.edges))[0, 1]
    whole = np.full((length, length, *unknown.shape), unknown)
    for k, span in enumerate(spans):
        positions = np.arange(length)[span]
        is_central = nearest_window((positions[:, None] + positions) / 2, spans) == k
        whole[span, span][is_central] = view(predict(span) if k else distogram)[is_central]
    return whole
