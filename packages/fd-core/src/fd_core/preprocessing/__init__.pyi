from .derivative import Derivative as Derivative
from .fpca import FPCA as FPCA
from .imputer import CurveImputer as CurveImputer
from .scatter_correction import MSC as MSC
from .scatter_correction import SNV as SNV
from .smoother import BSplineSmoother as BSplineSmoother
from .sparse_fpca import SparseFPCA as SparseFPCA
