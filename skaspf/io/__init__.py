"""Reading and writing structures, sequences, alignments, predictions and models."""

from skaspf.io._alignments import MultipleAlignment, read_alignment
from skaspf.io._errors import ReadError, SkippedInputWarning
from skaspf.io._fasta import iter_sequences, read_fasta, read_sequences, write_fasta
from skaspf.io._files import file_kind, find_inputs, find_structures
from skaspf.io._models import load_model, save_model
from skaspf.io._output import OutputNames, atomic_write, table_text
from skaspf.io._prediction import Prediction
from skaspf.io._prediction_reading import read_prediction
from skaspf.io._prediction_writing import PREDICTION_FORMATS, write_prediction
from skaspf.io._profile_files import read_profile, read_profiled_protein
from skaspf.io._profiles import alignment_to_profile, log_odds_to_profile
from skaspf.io._ss2 import read_ss2, write_ss2
from skaspf.io._structures import from_biopython, read_protein, read_proteins
from skaspf.io._writing import protein_text, write_protein

__all__ = [
    "PREDICTION_FORMATS",
    "MultipleAlignment",
    "OutputNames",
    "Prediction",
    "ReadError",
    "SkippedInputWarning",
    "alignment_to_profile",
    "atomic_write",
    "file_kind",
    "find_inputs",
    "find_structures",
    "from_biopython",
    "iter_sequences",
    "load_model",
    "log_odds_to_profile",
    "protein_text",
    "read_alignment",
    "read_fasta",
    "read_prediction",
    "read_profile",
    "read_profiled_protein",
    "read_protein",
    "read_proteins",
    "read_sequences",
    "read_ss2",
    "save_model",
    "table_text",
    "write_fasta",
    "write_prediction",
    "write_protein",
    "write_ss2",
]
