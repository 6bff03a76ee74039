"""Reading and writing structures, sequences, alignments, predictions and models."""

from skaspf.io._errors import ReadError, SkippedInputWarning
from skaspf.io._fasta import iter_sequences, read_fasta, read_sequences, write_fasta
from skaspf.io._files import file_kind, find_structures
from skaspf.io._models import load_model, save_model
from skaspf.io._output import OutputNames, atomic_write, table_text
from skaspf.io._structures import from_biopython, read_protein, read_proteins
from skaspf.io._writing import protein_text, write_protein

__all__ = [
    "OutputNames",
    "ReadError",
    "SkippedInputWarning",
    "atomic_write",
    "file_kind",
    "find_structures",
    "from_biopython",
    "iter_sequences",
    "load_model",
    "protein_text",
    "read_fasta",
    "read_protein",
    "read_proteins",
    "read_sequences",
    "save_model",
    "table_text",
    "write_fasta",
    "write_protein",
]
