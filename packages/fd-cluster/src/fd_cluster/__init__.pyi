from .kmeans import FunctionalKMeans as FunctionalKMeans
