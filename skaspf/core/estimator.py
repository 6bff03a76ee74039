"""The base class of every estimator."""

from functools import cached_property
from typing import Any

from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skaspf.core.saving import FORMAT, check_format


class ProteinEstimator(BaseEstimator):
    """An estimator whose samples are proteins, and which is saved as plain data.

    Parameters and fitted attributes must be plain: arrays, numbers, strings, proteins, our own estimators, and
    containers of those. Whatever is derived from them (a tree, a network) is a `functools.cached_property`,
    which is never saved.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        tags.target_tags.required = False
        return tags

    def _check_fitted(self) -> None:
        shipped = ", or use %(name)s.pretrained()" * hasattr(self, "pretrained")
        check_is_fitted(self, msg=f"this %(name)s is not fitted yet; call fit{shipped}")

    def _derived(self) -> set[str]:
        return {name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)}

    def _forget_derived(self) -> None:
        """Drop the cached properties. Every ``fit`` calls this."""
        for name in self._derived():
            delattr(self, name)

    def __getstate__(self) -> dict[str, Any]:
        unsaved = self._derived() | {"_metadata_request"}
        state = {"format": FORMAT, "attributes": {k: v for k, v in vars(self).items() if k not in unsaved}}
        if routing := vars(self).get("_metadata_request"):  # a scikit-learn object, saved as what it requests
            methods = (method for method in ("fit", "predict", "score", "transform") if hasattr(routing, method))
            state["requests"] = {method: dict(getattr(routing, method).requests) for method in methods}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state)
        self.__dict__.update(state["attributes"])
        with config_context(enable_metadata_routing=True):
            for method, requests in state.get("requests", {}).items():
                if requests and hasattr(self, f"set_{method}_request"):
                    getattr(self, f"set_{method}_request")(**requests)
