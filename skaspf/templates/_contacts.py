"""Threading by contact potentials: the profile's best templates, realigned and rescored with pair terms."""

import numpy as np

from skaspf.alignment import Alignment, align
from skaspf.core.alphabet import UNKNOWN, encode
from skaspf.templates._potential import Terms, place
from skaspf.templates._profile import EnvironmentSearch
from skaspf.templates._search import Match, Scan
from skaspf.templates._structure import Structure

_ROUNDS = 3


class ContactSearch(EnvironmentSearch):
    """The ``"contacts"`` method.

    The best alignment under pair terms is NP-complete. So each round freezes the partners of every position as the
    last alignment placed them, which leaves a problem for dynamic programming.
    """

    def terms(self, codes: np.ndarray, structure: Structure) -> Terms:
        """Return a template's weighted energies, less what the query's residues would have there in any order."""
        terms = self.threader.potential_._terms(structure)
        known = np.arange(UNKNOWN + 1) != UNKNOWN
        shares = np.bincount(codes, minlength=UNKNOWN + 1) * known
        centre = (known[:, None] * (np.eye(UNKNOWN + 1) - shares / max(shares.sum(), 1))).astype(np.float32)
        weight = self.threader.contact_weight
        return terms._replace(sites=weight * terms.sites @ centre.T, pairs=weight * centre @ terms.pairs @ centre.T)

    def match(self, scan: Scan, index: int) -> Match:
        codes, structure = encode(scan.query.sequence), Structure(self.library[index])
        terms, (scores, gaps, z_score) = self.terms(codes, structure), self.candidate(scan, index)
        first = align(scores, *gaps)
        placed = place(codes, first.pairs, len(structure))
        found = [Alignment(first.pairs, first.score - terms.energy(placed))]
        for _ in range(_ROUNDS):
            field = terms.field(placed).T[codes]
            frozen = align(scores - field, *gaps)
            if any(np.array_equal(frozen.pairs, earlier.pairs) for earlier in found):
                break
            placed = place(codes, frozen.pairs, len(structure))
            profile_score = frozen.score + float(field[*frozen.pairs.T].sum())
            found.append(Alignment(frozen.pairs, profile_score - terms.energy(placed)))
        best = max(found, key=lambda alignment: alignment.score)
        return Match(best, z_score + (best.score - first.score) / scan.spread, optimal=False)
