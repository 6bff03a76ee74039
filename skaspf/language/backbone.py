"""One pass of ESM-2 (Lin et al. 2023) over sequences."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from threading import Lock
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

_START, _END = 0, 2
_ATTENTION_AT_ONCE = 1_500_000
_VOCABULARY = b"LAGVSERTIDPKQNFYMHWCXBUZO"
_TOKENS = np.full(128, 4 + _VOCABULARY.index(b"X"))
_TOKENS[list(_VOCABULARY)] = range(4, 4 + len(_VOCABULARY))


class Reading(NamedTuple):
    """What the language model makes of a sequence."""

    states: Tensor
    """L × layers × width: the normalised hidden states of every third layer, from the last down."""
    attention: Tensor
    """heads × L × L: log(1 + 300 a) of the attention a of every head of every layer."""


class Shape(NamedTuple):
    """The sizes in a backbone's readings."""

    layers: int
    width: int
    heads: int


class Backbone:
    """A frozen ESM-2, in bfloat16 where the device computes in that natively. Get it from `load_backbone`."""

    def __init__(self, name: str, device: torch.device) -> None:
        from transformers import AttentionInterface, EsmModel

        AttentionInterface.register("skaspf", _attend)
        self.device = device
        self.dtype = torch.bfloat16 if _has_bfloat16(device) else torch.float32
        try:
            with _quiet_transformers():
                model = EsmModel.from_pretrained(name, attn_implementation="skaspf", add_pooling_layer=False)
        except (OSError, ValueError) as error:
            raise OSError(
                f"cannot load the language model {name!r}. It is downloaded from huggingface.co on first use; "
                f"without a network, copy its folder from another machine and give that as the backbone. ({error})"
            ) from error
        self.model = model.to(device).eval().requires_grad_(False)
        for parameter in model.parameters():  # not the buffers: rotary frequencies need their precision
            parameter.data = parameter.data.to(self.dtype)
        config = model.config
        self.layers = range(config.num_hidden_layers, -1, -3)[:8]
        self.shape = Shape(len(self.layers), config.hidden_size, config.num_hidden_layers * config.num_attention_heads)

    @property
    def has_shipped_shape(self) -> bool:
        """Whether this is of the size on which the shipped weights were trained."""
        return self.shape == (8, 640, 600)

    def precision(self) -> torch.autocast:
        """Return the context in which networks compute in this backbone's precision."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def tensor(self, array: np.ndarray) -> Tensor:
        """Return an array as a tensor on this backbone's device."""
        return torch.tensor(array, device=self.device)


@lru_cache(maxsize=1)
@torch.no_grad()
def read(backbone: Backbone, sequence: str) -> Reading:
    """Read a sequence. The last reading is kept, so that its map, templates and states cost one pass."""
    read.cache_clear()  # a reading can take gigabytes, so the last one goes first
    tokens = backbone.tensor(np.array([[_START, *_TOKENS[list(sequence.encode())], _END]]))
    attention = torch.empty(backbone.shape.heads, *[len(sequence)] * 2, dtype=backbone.dtype, device=backbone.device)
    slots = iter(attention.chunk(backbone.model.config.num_hidden_layers))
    hidden_states = backbone.model(tokens, output_hidden_states=True, slots=slots).hidden_states
    states = torch.stack([hidden_states[layer][0, 1:-1] for layer in backbone.layers], dim=1)
    return Reading(F.layer_norm(states, states.shape[-1:]), attention)


def _attend(
    layer: object, query: Tensor, key: Tensor, value: Tensor, mask: None, *, slots: Iterator[Tensor], **_: object
) -> tuple[Tensor, None]:
    """Attend in one layer, and write its maps into the next of `slots`. ESM-2 has scaled the queries already.

    A few heads go at a time, so that a long chain's maps are stored once and never copied whole.
    """
    count, outputs = max(_ATTENTION_AT_ONCE // query.shape[2] ** 2, 1), []
    for q, k, v, slot in zip(*(part.split(count) for part in (query[0], key[0], value[0], next(slots))), strict=True):
        weights = (q @ k.mT).softmax(-1)
        outputs.append(weights @ v)
        torch.mul(weights[:, 1:-1, 1:-1], 300, out=slot).log1p_()
    return torch.cat(outputs).transpose(0, 1)[None], None


def shared_backbone(name: str, device: str | None) -> Backbone:
    with _LOADING:  # threads share one copy
        return _loaded(str(name), torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu")))


_loaded, _LOADING = lru_cache(maxsize=2)(Backbone), Lock()


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Hide the report that the checkpoint's masked-language head goes unused."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
