from fd_core import BaseDetector as BaseDetector
from fd_core import BaseThresholder as BaseThresholder
from fd_core import Method as Method
from fd_core import available as available
from fd_core import create as create
from fd_core import hookimpl as hookimpl
from fd_core import resolve as resolve

from . import plot as plot
from .reading.table import CurveTable as CurveTable
from .reading.options import InputError as InputError
from .reading.read import read_curves as read_curves
