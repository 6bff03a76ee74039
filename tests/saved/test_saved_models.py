"""Models saved by every release still open, and predict what they did."""

import runpy
from pathlib import Path

import joblib
import numpy as np
import pytest

HERE = Path(__file__).parent
answer = runpy.run_path(str(HERE / "save.py"))["answer"]


@pytest.mark.parametrize("path", sorted(HERE.glob("format_*/*.joblib")), ids=lambda p: f"{p.parent.name}-{p.stem}")
def test_a_saved_model_predicts_what_it_did(path):
    model, expected = joblib.load(path)
    assert type(model).__name__ == path.stem
    if hasattr(model, "weights_") and hasattr(model, "backbone"):
        pytest.importorskip("transformers")
        error = np.abs(answer(model) - expected).mean()  # processors differ in their precision
        assert error < 0.1 * expected[expected > 0].std()
    else:
        np.testing.assert_allclose(answer(model), expected, rtol=1e-3, atol=1e-3)
