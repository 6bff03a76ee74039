"""Saving and loading estimators."""

from io import BytesIO
from typing import Any

from skaspf.io._errors import ReadError, StrPath
from skaspf.io._files import COMPRESSION, open_binary
from skaspf.io._output import atomic_write


def save_model(estimator: Any, path: StrPath) -> None:
    """Save an estimator or a pipeline, atomically, as a file that `load_model` and `joblib.load` open.

    The file is compressed, and the checksum that comes with that reveals any later damage.

    Parameters
    ----------
    estimator : estimator
    path : path
    """
    import joblib

    with atomic_write(path, "wb") as file:
        joblib.dump(estimator, file, compress=0 if COMPRESSION.search(str(path)) else ("gzip", 1))


def load_model(path: StrPath) -> Any:
    """Load an estimator saved by `save_model` or `joblib.dump`.

    Loading a joblib file can run any code that its author chose, so load only files that you trust.

    Parameters
    ----------
    path : path

    Raises
    ------
    ReadError
        If the file is damaged, holds no estimator, or was saved in a newer format.
    """
    import joblib

    with open_binary(path) as stream:
        content = BytesIO(stream.read())  # to the end, so that the checksum is verified before anything is run
    try:
        model = joblib.load(content)
    except (ImportError, AttributeError) as error:
        problem = f"the model needs code that is not installed ({error}); upgrade skaspf, or install what it names"
        raise ReadError(path, problem) from error
    except Exception as error:  # unpickling damaged bytes can raise anything
        if "newer skaspf" in str(error):
            raise ReadError(path, str(error)) from None
        raise ReadError(path, "this is not a model file, or it is damaged; copy it or train it again") from error
    if not hasattr(model, "fit"):
        raise ReadError(path, f"it holds a {type(model).__name__}, not a model; give a file written by save_model")
    return model
