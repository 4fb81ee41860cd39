"""The tuning constants of `AutoDetector`, each with its reason."""

# Sizes. They bound time and memory; larger ones gain no accuracy.
MAX_SAMPLE = 1024  # curves that set the scales
MAX_ANCHORS = 256  # curves among which neighbours are sought
POOLED_VALUES = 2**17  # values that settle a figure pooled over all points
RANGE_VALUES = 2**20  # values that a thread takes at a time
FINE_CELLS = 256  # resolution of the texture, and of the usual second differences of long curves
OUTLINE_CELLS = 32  # resolution at which neighbours are sought
COARSE_CELLS = 16  # resolution of covariances, which a hundred curves can estimate
LEAST_DISTINCT = 6  # distinct curves that give a scale
LEAST_GROUP = 3  # curves that make a pattern
CURVES_PER_COMPONENT = 3  # that the joint view needs to learn its correlations

# Views.
NEIGHBOURS = 10  # their mean is a curve's typical curve
NEIGHBOUR_SHARE = 1 / 6  # at most this share of the anchors, to stay within the smallest pattern
LEVEL_WEIGHT = 0.5  # the level often varies most, and would alone pick the neighbours
RESOLUTION = 0.05  # of a usual size: added to each size, so that none is zero
MAIN_SHARE = 0.002  # of the variance; a principal component with more is normal variation
STRETCHES = 3  # parts of the grid with their own texture, so that a feature may move within one
LEVELS = 5  # quantiles that cut each histogram of the texture
LONGEST_LAG = 1 / 8  # of the grid; longer differences only repeat the outline
SPIKE_CAP = 5.0  # the most that one point adds to a rough run, so that a spike is not a run
ROUGH_DRIFT = 1.6  # a second difference adds to a rough run from this multiple of the usual size
SMOOTH_DRIFT = 1.0  # and to a smooth run from this far below the usual log size
SMOOTH_FLOOR = 0.003  # of a usual size; bounds what one straight point adds to a smooth run
DONORS = 3  # candidates to fill a gap from; the fewest among which one outlier is outvoted

# The least value at which a view can flag, however tightly the inliers agree.
FLOOR_Z = 3.5  # the largest z-score of a view at its floor; also the floors in deviations
SPIKE_FLOOR = 6.0  # in usual sizes; the largest of some hundred normal values stays below it
RUN_FLOOR = 8.0  # for rough, smooth and stuck runs, as a log likelihood ratio
LEAST_SPREAD = 0.03  # of a log view; distances in many dimensions can be all but equal
TIED_SPREAD = 0.3  # added to it if all values tie, as views then move in coarse steps

# From views to a p-value.
SHIFT = 0.25  # of a view's median, added before the logarithm to tame values near 0
LEVEL_SHIFT = 10.0  # the same for the level, which is about normal without a logarithm
FLOOR_SHIFT = 0.4  # of its floor stands in for a lower median, such as 0
TAIL = 1.15  # a log view reaches this much farther than a normal tail, on clean simulated curves
TEXTURE_WEIGHT = 3.0  # in the blend; of all views it ranks real curves best
KNEE = 3.0  # below this z-score a single view ranks real curves worse than the blend does,
FADE = 4.0  # so it falls this many times as fast there
TESTS = 16  # the views raise as many false alarms as this many Student variables, at most
MAX_FREEDOM = 100  # of those variables, since no view is quite normal
NEVER_SEEN = 10.0  # the z-score of a curve that differs where no reference curve does

# Outliers among the training curves.
PATTERN_SHARE = 0.195  # a normal pattern; between 15% of outliers and a quarter of weekends
MOST_SUSPECTS = 0.17  # left out of the scales at most; a little above those 15%
SUSPECT_Z = 1.0  # kept from the anchors; low, since an outlier among them hides its like
SUSPECT_ALPHA = 0.01  # kept from the scales
MANY_OUTLIERS = 0.08  # the share from which the anchors are chosen a second time
GROSS_RATIO = 8.0  # an order of magnitude between the ranges of two groups, less some chance
GROSS_SHARE = 0.25  # the largest such group that is a fault; two days a week are a pattern
GROSS_FENCES = 2.0  # a clean reference loses curves this many fences out,
RARE_SHARE = 0.06  # if no more than this share is like them: a week in four months
SEPARATION = 2.0  # groups are apart from this ratio of ranges, or of distance to their radii

# The views: the shift, the tail and the weight in the blend of each.
VIEWS = {
    "distance": (SHIFT, TAIL**2, 0),
    "texture": (SHIFT, TAIL, TEXTURE_WEIGHT),
    "covariance": (SHIFT, 1, 1),
    "level": (LEVEL_SHIFT, TAIL, 0),
    "amplitude": (SHIFT, TAIL, 1),
    "peak": (SHIFT, TAIL**2, 0),
    "spike": (SHIFT, TAIL, 0),
    "rough": (SHIFT, TAIL, 0),
    "smooth": (SHIFT, TAIL**2, 1),
    "stuck": (SHIFT, 1, 0),
}
JOINT_VIEW = {"joint": (SHIFT, 1, 0)}
