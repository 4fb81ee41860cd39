from fd_cluster import *  # noqa: F403
from fd_core import *  # noqa: F403
from fd_core.datasets import *  # noqa: F403
from fd_core.depth import *  # noqa: F403
from fd_core.preprocessing import *  # noqa: F403
from fd_core.testing import *  # noqa: F403
from fd_outlier import *  # noqa: F403
from fd_thresh import *  # noqa: F403

from . import plot as plot
from .io.options import InputError as InputError
from .io.read import read_curves as read_curves
from .io.table import CurveTable as CurveTable

__version__: str
