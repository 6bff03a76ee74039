"""Threading: find the known structures that a sequence fits, and take distances from them."""

from skaspf.templates._hit import Hit
from skaspf.templates._potential import KnowledgePotential
from skaspf.templates._regressor import TemplateRegressor
from skaspf.templates._structure import ENVIRONMENTS, assign_environments
from skaspf.templates._threader import Threader

__all__ = ["ENVIRONMENTS", "Hit", "KnowledgePotential", "TemplateRegressor", "Threader", "assign_environments"]
