"""A fitted network at work, which remembers what it has lately predicted."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from skaspf.core.distogram import Distogram, Summary
from skaspf.core.protein import Protein
from skaspf.distogram._inference import stitch, window_distogram
from skaspf.distogram._network import DistogramNetwork
from skaspf.distogram._summary import summary_layers, summary_of
from skaspf.distogram._templates import Templates, find_templates
from skaspf.language.backbone import Backbone
from skaspf.language.training import with_weights
from skaspf.templates import Hit, Threader

_REMEMBERED_PAIRS = 20_000_000  # 240 MB of summaries


class Predictor:
    """Scorers, writers and reports ask for several outputs of the same chains in turn. They cost one pass."""

    def __init__(
        self,
        backbone: Backbone,
        weights: dict[str, np.ndarray],
        threader: Threader | None,
        n_templates: int,
        contact_threshold: float,
    ) -> None:
        self.backbone, self.threader = backbone, threader
        self.network = with_weights(DistogramNetwork(backbone.shape), weights).to(backbone.device)
        self.n_templates, self.contact_threshold = n_templates, contact_threshold
        self.hits = lru_cache(maxsize=1)(self._hits)
        self.window = lru_cache(maxsize=1)(self._window)
        self._summaries: dict[tuple[str, frozenset[str]], Summary] = {}
        self._pairs = 0

    def _hits(self, protein: Protein, exclude: frozenset[str]) -> list[Hit]:
        return find_templates(self.threader, protein, self.n_templates, exclude) if self.threader else []

    def _window(self, protein: Protein, exclude: frozenset[str], start: int, stop: int) -> Distogram:
        templates = self.threader and Templates.aligned(self.threader, self.hits(protein, exclude))
        span = slice(start, stop)
        return window_distogram(self.network, self.backbone, protein.sequence[span], templates and templates.crop(span))

    def view(self, protein: Protein, exclude: frozenset[str], view: Callable[[Distogram], np.ndarray]) -> np.ndarray:
        """Return a function of each pair's distribution."""
        return stitch(len(protein), lambda span: self.window(protein, exclude, span.start, span.stop), view)

    def summary(self, protein: Protein, exclude: frozenset[str]) -> Summary:
        if summary := self._summaries.get(key := (protein.sequence, exclude)):
            return summary
        layers = self.view(protein, exclude, partial(summary_layers, contact_threshold=self.contact_threshold))
        self._pairs += len(protein) ** 2
        if self._pairs > _REMEMBERED_PAIRS:
            self._summaries, self._pairs = {}, len(protein) ** 2
        summary = self._summaries[key] = summary_of(layers)
        return summary
