"""The model's constants. Times are in days, and variances in units of one day's noise."""

# The states of the expected curve: (stationary variance, time constant).
SEASON = (0.5, 60.0)
WEATHER = (1.0, 2.0)  # what a day shares with the next few
WEEKEND_DRIFT = (1.0, 120.0)  # the main contrast between weekdays changes with the season
COVARIATE = (3.0, 365.0)
DIFFUSE = 1e4  # the variance of a state of which nothing is known
WEEKDAY = 0.05  # the least variance between weekdays, which pools those that look alike

# The states of the residuals' size, and the least size as a share of the mean one.
SCALE_SEASON = (0.03, 60.0)
SCALE_WEEKEND = 0.1
SCALE_FLOOR = 0.3
SCALE_CAP = 5.0  # a larger residual counts as this many usual ones

# A curve is averaged to this many cells, whose covariance is shrunk as if by this many periods.
CELLS = 24
SHRINKAGE_PERIODS = 24
# The target of that keeps this share of the mean correlation at each lag.
TARGET_CORRELATION = 0.8
# Widths of the stretches that are tested for an offset, in cells; and a shift in time, in hours.
STRETCH_WIDTHS = (2, 3, 5, 8)
SHIFT_HOURS = 2
SHIFT_TRIES = 10  # the expected curve is noisy too, so a shift's p-value is multiplied by this
# A statistic's tail is exponential through these quantiles, unless the normal tail is heavier.
# For weeks they are lower, since one week in five holds a holiday.
TAIL_QUANTILES = {1: (0.5, 0.9), 7: (0.35, 0.7)}
# A period with a p-value of exp(-this) has half its weight in the next round.
HALF_WEIGHT = 7.0
# Another weekday or a shift is only tested if it differs from the period's own by this z-score.
DISTINCT = 4.5
# A day ran like another weekday if that leaves at most this share of the sum of squares.
RESEMBLANCE = 0.75

# A period this many times above or below the usual size is a fault of units.
GROSS_RATIO = 100.0
# Flat periods are a dead meter if chance would give them with less than exp(-this).
DEAD_SURPRISE = 18.0
# Nor are they if the log had already declined to this share of its usual size.
FADED = 0.3
# Flat or gross periods are the custom of a weekday if they are this share of it.
CUSTOMARY = 0.2

# The least periods to learn from; and for a forecast, the least and the most.
MIN_PERIODS = 8
MIN_HISTORY = 14
MAX_HISTORY = 400
# A period this far from its reference is expected to resemble the same date in another year.
HORIZON = 28

# A lasting change compares this many periods before and after, for days and for weeks.
EDGE_PERIODS = {1: 7, 7: 4}
# The z-scores that one edge needs alone, that two need together, and that each of two needs.
EDGE_ALONE, EDGE_PAIR, EDGE_LEAST = 6.0, 4.0, 2.5
LONG_WINDOW = 3  # a second scan has windows this many times as long
FADE = 6  # windows within which a change without a closing edge may fade
LONGEST_PAIR = 26  # windows between two edges that belong together
# An edge's deviation is at least this share of that under the shrunk covariance.
EDGE_FLOOR = 0.7
# Stretches are many, so their z-scores are divided by this beside that of the whole curve.
STRETCH_PENALTY = 1.4
