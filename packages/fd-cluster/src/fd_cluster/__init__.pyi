from .fuzzy import FuzzyFunctionalCMeans as FuzzyFunctionalCMeans
from .gmm import FunctionalGMM as FunctionalGMM
from .kmeans import FunctionalKMeans as FunctionalKMeans
from .selection import ClusterChoice as ClusterChoice
from .selection import cluster_optim as cluster_optim
