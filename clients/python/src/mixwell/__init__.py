"""Fit Bayesian models with the mixwell binary, and open its app on any fit.

The binary is the one that the environment variable MIXWELL names, or else the one on the path. Fits are kept in the
workspace that MIXWELL_WORKSPACE names, or else in .mixwell, so they are there in the app and in later sessions.
"""

from ._fit import Figure, Fit, fit, load_fit, stan
from ._launch import import_fit, launch
from ._run import MixwellError, MixwellWarning

__all__ = ["Figure", "Fit", "MixwellError", "MixwellWarning", "fit", "import_fit", "launch", "load_fit", "stan"]
