"""A prediction as one HTML page."""

from skaspf.report._page import write_report

__all__ = ["write_report"]
