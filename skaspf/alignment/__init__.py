"""Alignment by dynamic programming with affine gaps: of one pair with its path, or of many for their scores."""

from skaspf.alignment._bank import TemplateBank
from skaspf.alignment._pairwise import Alignment, align
from skaspf.alignment._sequences import SequenceBank, align_sequences, substitution_matrix

__all__ = ["Alignment", "SequenceBank", "TemplateBank", "align", "align_sequences", "substitution_matrix"]
