"""Statistics for comparing runs, on scipy.stats. Lower values are better throughout."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from sso.errors import SettingError

Values = NDArray[np.float64]


class Summary(NamedTuple):
    mean: float
    deviation: float  # of the population: divided by n
    minimum: float


class Outcome(NamedTuple):
    statistic: float
    p_value: float


class Difference(NamedTuple):
    p_value: float
    corrected_p_value: float
    effect: float  # rank-biserial: 1 if every first value is the lower, -1 if every second one is


def summarize(values: ArrayLike) -> Summary:
    sample = _sample(values)
    return Summary(float(sample.mean()), float(sample.std()), float(sample.min()))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction, in the order given."""
    corrected = np.empty(len(p_values))
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(p_values), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(value) for value in corrected]


def mann_whitney(pairs: Sequence[tuple[ArrayLike, ArrayLike]]) -> list[Difference]:
    """A two-sided test for each pair of independent samples, with Holm's correction over all."""
    p_values, effects = [], []
    for first, second in pairs:
        a, b = _sample(first), _sample(second)
        found = stats.mannwhitneyu(a, b)
        # Where every value ties, some versions of SciPy give NaN.
        p_values.append(float(np.nan_to_num(found.pvalue, nan=1.0)))
        effects.append(1 - 2 * float(found.statistic) / (a.size * b.size))
    return [Difference(*row) for row in zip(p_values, holm(p_values), effects, strict=True)]


def ranks_within_problems(values: ArrayLike) -> Values:
    """Ranks an array of problems x settings x runs within each problem, whose scales differ."""
    array = _sample(values, dimensions=3)
    ranks: Values = stats.rankdata(array.reshape(len(array), -1), axis=1).reshape(array.shape)
    return ranks


def kruskal_wallis(groups: Sequence[ArrayLike]) -> Outcome:
    samples = [_sample(np.ravel(group)) for group in groups]
    if np.ptp(np.concatenate(samples)) == 0:
        return Outcome(0.0, 1.0)
    return Outcome(*map(float, stats.kruskal(*samples)))


def friedman(groups: Sequence[ArrayLike]) -> Outcome:
    """The groups' i-th values form block i."""
    table = _sample(groups, dimensions=2)
    if not np.ptp(table, axis=0).any():
        return Outcome(0.0, 1.0)
    if len(table) == 2:  # SciPy wants three. For two it is the sign test's chi-square.
        signs = np.sign(table[0] - table[1])
        statistic = float(signs.sum() ** 2 / np.count_nonzero(signs))
        return Outcome(statistic, float(stats.chi2.sf(statistic, 1)))
    return Outcome(*map(float, stats.friedmanchisquare(*table)))


def fitted_exponent(x: ArrayLike, y: ArrayLike) -> float:
    """The k of the least-squares fit of y = c x^k, on log axes."""
    sizes, values = _sample(x), _sample(y)
    if min(sizes.min(), values.min()) <= 0 or np.ptp(sizes) == 0:
        raise SettingError("a power law needs positive values at two or more sizes")
    return float(stats.linregress(np.log(sizes), np.log(values)).slope)


def _sample(values: ArrayLike | Sequence[ArrayLike], dimensions: int = 1) -> Values:
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise SettingError(f"a sample must be an array of numbers: {error}") from None
    if array.ndim != dimensions or array.size == 0:
        raise SettingError(f"expected values in {dimensions} dimensions, not shape {array.shape}")
    if not np.isfinite(array).all():
        raise SettingError("a sample holds NaN or infinity; count such runs apart from the rest")
    return array
