"""This package's entries in the registry."""

from fd_core import Method, hookimpl


@hookimpl
def fdkit_methods() -> list[Method]:
    return [
        Method(name, "clusterer", f"fd_cluster:{target}", summary)
        for name, target, summary in [
            ("kmeans", "FunctionalKMeans", "Groups curves round their nearest mean curve."),
            ("fuzzy-cmeans", "FuzzyFunctionalCMeans", "Gives each curve a share in every group."),
            ("shape", "ShapeClusterer", "Groups curves by shape, even if they are out of step."),
            ("gmm", "FunctionalGMM", "Finds groups that differ in size and spread."),
            ("kshape", "KShape", "Groups by shape, whatever the level, amplitude and shift."),
            ("dtw-kmeans", "DTWKMeans", "Groups curves whose peaks come early or late."),
        ]
    ]
