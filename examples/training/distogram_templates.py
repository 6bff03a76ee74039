"""The templates with which the distogram network learns: good ones, poor ones, and none.

The library is the ``train`` split, for ``validation`` domains too.
"""

from functools import cache, lru_cache

import numpy as np
from libraries import too_similar
from reference_data import scop_domains

from skaspf.distogram._templates import Templates, find_templates
from skaspf.templates import Threader

DEPTH, MOST = 6, 7
SHARES = {"none": 13, "other superfamilies": 5, "other families": 5, "under 30%": 10, "all others": 2, "itself": 1}
"""How often a training chain comes with each kind of library."""


@cache
def threader():
    fitted = Threader("embedding").fit([domain.protein for domain in scop_domains("train")])
    fitted._search.scan = lru_cache(1)(fitted._search.scan)  # the kinds differ only in what they exclude
    return fitted


def template_sets(domain):
    """Return a domain's templates from each kind of library."""
    library, query = scop_domains("train"), domain.protein
    nearest = [library[k].protein for k in np.argsort(-threader()._search.scan(query).z_scores)[:60]]
    similar = [other.id for other in nearest if too_similar(query.sequence, other.sequence)]
    excluded = {
        "other superfamilies": [other.protein.id for other in library if other.superfamily == domain.superfamily],
        "other families": [other.protein.id for other in library if other.sccs == domain.sccs],
        "under 30%": [query.id, *similar],
        "all others": [query.id],
        "itself": [],
    }
    hits = {kind: find_templates(threader(), query, DEPTH, ids)[:MOST] for kind, ids in excluded.items()}
    return {"none": None} | {kind: Templates.aligned(threader(), found) for kind, found in hits.items()}


def by_share(sets):
    """Repeat each kind of templates as often as it should be drawn."""
    return [sets[kind] for kind, share in SHARES.items() for _ in range(share)]
