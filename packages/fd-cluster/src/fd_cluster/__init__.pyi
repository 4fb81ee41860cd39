from .base import BaseClusterer as BaseClusterer
from .distances import centre_distances as centre_distances
from .distances import curve_distances as curve_distances
from .kmeans.estimator import FunctionalKMeans as FunctionalKMeans
from .kmeans.fuzzy import FuzzyFunctionalCMeans as FuzzyFunctionalCMeans
from .mixture.estimator import FunctionalGMM as FunctionalGMM
from .selection.choice import ClusterChoice as ClusterChoice
from .selection.choice import cluster_optim as cluster_optim
