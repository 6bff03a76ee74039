"""Reproduce Table 2 of the ASPF-PRED paper on whichever of its 63 capsid entries are at hand.

    python examples/paper_table.py FOLDER        # files named by entry, such as 1m3y.cif.gz
    python examples/paper_table.py --download    # all 63, from the Protein Data Bank

"Entry out" tests on chains that have no copy in training. "Chain out" leaves copies in, and only so comes near the
published figures; docs/pitfalls.md explains why.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table

from skaspf import DistanceMapRegressor
from skaspf.datasets import VIRAL_CAPSIDS, fetch_viral_capsids
from skaspf.metrics import contact_scores, guessing_precision
from skaspf.model_selection import leave_one_out_predict

CAPSIDS = Path(__file__).resolve().parents[2] / "shared" / "data" / "capsids"
MEASURES = ("recall", "precision", "accuracy", "specificity", "mcc")
SETS = {"all": [entry for entries in VIRAL_CAPSIDS.values() for entry in entries], **VIRAL_CAPSIDS}
PUBLISHED = [
    (0.77, 0.75, 0.99, 0.99, 0.75),
    (0.85, 0.83, 0.99, 0.99, 0.84),
    (0.80, 0.75, 0.99, 0.99, 0.77),
    (0.75, 0.73, 0.99, 0.99, 0.73),
]


def read_entries(folder):
    """Return every chain, copies too, of each entry that is in a folder or, without one, can be downloaded."""
    entries, failures = defaultdict(list), []
    for chain in fetch_viral_capsids(all_chains=True, mirror=folder, on_error=failures.append):
        entries[chain.id[:4].upper()].append(chain)
    if failures:
        print("Missing or unreadable:", *(failure.path for failure in failures), end="\n\n")
    return entries


def held_out(chains_of):
    """Return each chain with its entry and its map, as predicted from all the other chains."""
    entries, chains = zip(*((entry, chain) for entry, chains in chains_of.items() for chain in chains), strict=True)
    maps = leave_one_out_predict(DistanceMapRegressor(), chains, groups=range(len(chains)))
    return list(zip(entries, chains, maps, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("folder", nargs="?", type=Path, default=CAPSIDS)
    source.add_argument("--download", action="store_true", help="fetch the entries that are not yet in the cache")
    arguments = parser.parse_args()
    if not (arguments.download or arguments.folder.is_dir()):
        parser.error(f"there is no folder {arguments.folder}; name one that holds the entries, or pass --download")
    entries = read_entries(None if arguments.download else arguments.folder)
    if len(entries) < 2:
        parser.error("fewer than two of the paper's entries are there; name the files by entry, or pass --download")

    longest = {entry: [max(chains, key=lambda chain: chain.observed.sum())] for entry, chains in entries.items()}
    protocols = {"entry out": held_out(longest), "chain out": held_out(entries)}

    numbers = (Column(name, justify="right") for name in ("n", *MEASURES, "guessing"))
    table = Table("set", "protocol", *numbers, title=f"{len(entries)} of the paper's 63 entries", box=None)
    for (name, members), published in zip(SETS.items(), PUBLISHED, strict=True):
        table.add_row(name, "published", str(len(members)), *(f"{value:.2f} " for value in published))
        for protocol, results in protocols.items():
            if rows := [(chain, distances) for entry, chain, distances in results if entry in members]:
                chains, maps = zip(*rows, strict=True)
                scores = contact_scores(chains, maps)
                values = [*(scores[measure] for measure in MEASURES), guessing_precision(chains)]
                table.add_row("", protocol, str(len(rows)), *(f"{value:.3f}" for value in values))
    Console(width=100).print(table)
    print("\nentry out: the longest chain of each entry, one left out.")
    print("chain out: every chain, one left out, so its identical copies stay in training. This leaks.")
    print("guessing:  the precision of calling pairs at random.")


if __name__ == "__main__":
    main()
