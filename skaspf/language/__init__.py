"""The ESM-2 language model, and what the networks on top of it share. Not public.

This module and `windows` import without PyTorch; the others need the ``esm`` extra.
"""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from skaspf.language.backbone import Backbone

DEFAULT_BACKBONE = "facebook/esm2_t30_150M_UR50D"


def require_esm_extra() -> None:
    """Raise, with the remedy, unless PyTorch and transformers are installed."""
    if missing := [name for name in ("torch", "transformers", "safetensors") if find_spec(name) is None]:
        raise ImportError(
            f"the language model needs {', '.join(missing)}; "
            'install the esm extra with: pip install ".[esm]" in a checkout of skaspf'
        )


def load_backbone(name: str, device: str | None = None) -> "Backbone":
    """Return the ESM-2 of a name or folder, shared within the process, on `device` or else on a GPU if there is one."""
    require_esm_extra()
    from skaspf.language.backbone import shared_backbone

    return shared_backbone(name, device)


def shipped_weights_path(name: str) -> Path:
    return Path(__file__).with_name("weights") / f"{name}.safetensors"


def shipped_weights(name: str) -> dict[str, np.ndarray]:
    """Return the ``distogram``, ``embedding`` or ``secondary`` weights, trained on `DEFAULT_BACKBONE`."""
    require_esm_extra()
    from safetensors.numpy import load_file

    return load_file(shipped_weights_path(name))
