"""Templates as the network takes them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

import numpy as np

from skaspf.core.alphabet import encode
from skaspf.core.protein import Protein
from skaspf.distogram._bins import TEMPLATE_FEATURES
from skaspf.templates import Hit, Threader
from skaspf.templates._base import covering_hits
from skaspf.templates._embedding import EmbeddingSearch


def find_templates(threader: Threader, query: Protein, depth: int, exclude: Iterable[str]) -> list[Hit]:
    """Return the hits that the network sees. Its time and memory grow with their number, so that is bounded."""
    return covering_hits(threader, query, depth, exclude)[: depth * max(2, len(query) // 250)]


class Templates(NamedTuple):
    """K templates along a query of L residues, best first."""

    points: np.ndarray
    """K × L × 3: the Cβ of the template residue aligned to each position, NaN where there is none."""
    features: np.ndarray
    """K × L × `TEMPLATE_FEATURES`: what tells of the alignment's quality there, zero where nothing is aligned."""

    @classmethod
    def aligned(cls, threader: Threader, hits: Sequence[Hit]) -> "Templates | None":
        """Lay out the hits that an ``"embedding"`` threader found for one query."""
        if not hits:
            return None
        query, search = hits[0].query, cast(EmbeddingSearch, threader._search)
        points = np.full((len(hits), len(query), 3), np.nan, np.float32)
        features = np.zeros((len(hits), len(query), TEMPLATE_FEATURES), np.float32)
        for k, hit in enumerate(hits):
            template, (i, j) = hit.template, hit.alignment.pairs.T
            similarity, fit = search.cosines(query, template)[i, j], search.fits(query, template)[i, j]
            identical = encode(query.sequence)[i] == encode(template.sequence)[j]
            after_gap = np.log1p(np.abs(np.diff(j - i, prepend=j[0] - i[0])))
            overall = [1, 3 * similarity.mean() - 1, 3 * identical.mean(), len(j) / len(template), np.log(len(j)) - 4]
            points[k, i] = template.cb[j]
            local = np.column_stack([3 * similarity - 1, identical, after_gap])
            fits = np.column_stack([fit / 2, np.full_like(fit, 2 * fit.mean())])
            features[k, i] = np.hstack([local, np.tile(overall, (len(i), 1)), fits])
        return cls(points, features)

    def crop(self, span: slice) -> "Templates":
        return Templates(self.points[:, span], self.features[:, span])

    def thin(self, rng: np.random.Generator) -> "Templates":
        """Drop some templates at random, as a smaller library would lack them."""
        kept = rng.random(len(self.points)) < rng.uniform(0.4, 1.4)
        kept[rng.integers(len(kept))] = True
        return Templates(self.points[kept], self.features[kept])
