"""``skaspf train``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from skaspf.cli import console
from skaspf.cli.batch import Batch
from skaspf.cli.inputs import check_output_file, read_structures
from skaspf.cli.models import new_estimator
from skaspf.cli.options import Chain, Jobs, MapMethod, Method, Settings, Structures


def train(
    structures: Structures,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where the model goes.")],
    method: Method = MapMethod.fragments,
    settings: Settings = None,
    chain: Chain = None,
    jobs: Jobs = -1,
) -> None:
    """Fit a predictor of distance maps on structures, and save it."""
    from skaspf.io import save_model

    check_output_file(output, "model.joblib", *structures)
    estimator = new_estimator(method or MapMethod.fragments, settings, jobs)
    with Batch() as batch:
        proteins = read_structures(structures, batch, chain=chain)
        with console.working(f"Fitting on {len(proteins):,} chains"):
            save_model(estimator.fit(proteins), output)
        residues = sum(map(len, proteins))
        console.say(f"{output}: {type(estimator).__name__} fitted on {len(proteins):,} chains, {residues:,} residues")
