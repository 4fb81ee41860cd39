from fd_cluster import *  # noqa: F403
from fd_core import *  # noqa: F403
from fd_core.datasets import *  # noqa: F403
from fd_core.depth import *  # noqa: F403
from fd_core.preprocessing import *  # noqa: F403
from fd_core.testing import *  # noqa: F403
from fd_outlier import *  # noqa: F403
from fd_thresh import *  # noqa: F403

from . import plot as plot
from .api.cluster import cluster as cluster
from .api.detect import detect as detect
from .api.monitor import monitor as monitor
from .api.threshold import threshold as threshold
from .io.options import InputError as InputError
from .io.read import read_curves as read_curves
from .io.read import read_fleet as read_fleet
from .io.table import CurveTable as CurveTable
from .results.result import DetectionResult as DetectionResult
from .results.result import Result as Result

__version__: str
