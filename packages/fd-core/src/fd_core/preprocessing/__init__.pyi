from .derivative import Derivative as Derivative
from .fpca import FPCA as FPCA
from .imputer import CurveImputer as CurveImputer
from .smoother import BSplineSmoother as BSplineSmoother
