"""Step 2 in plain NumPy and SciPy, as docs/method-null.md gives it: the compiled code's reference.

Its constants are written out, so that a change to one in the package fails a test.
"""

import numpy as np
from scipy import special, stats

from dagsdr_plugin.independence.reduction import (
    BEND,
    CURVE,
    FINE,
    MEAN,
    SHAPE,
    SIZE,
    SLOPE,
    SMOOTH,
    WAVE,
)

BLOCKS = {
    (MEAN, MEAN, 0): 2.2, (BEND, MEAN, 0): 0.7, (SMOOTH, MEAN, 0): 0.3, (FINE, MEAN, 0): 0.45,
    (SLOPE, SIZE, 0): 0.5, (BEND, SIZE, 0): 0.2, (SIZE, SIZE, 0): 0.35, (SHAPE, SHAPE, 0): 0.1,
    (MEAN, MEAN, 1): 0.35, (MEAN, MEAN, 2): 0.1,
    (CURVE, MEAN, 1): 0.12, (CURVE, MEAN, 2): 0.02, (WAVE, MEAN, 1): 0.02,
}  # fmt: skip
BLOCKS |= {(y, x, degree): weight for (x, y, degree), weight in BLOCKS.items()}


def cell_tail(z, skewness, is_count=False):
    deviance = z**2
    if abs(z * skewness) > 1e-5:
        mean = skewness**-2
        count = mean + z / skewness
        if count > mean:
            deviance = 2 * special.kl_div(count, mean)
        elif is_count and max(count, 0) + 0.5 < mean:
            deviance = max(deviance, 2 * special.kl_div(max(count, 0) + 0.5, mean))
    return stats.chi2.sf(deviance, 1)


def block_tail(t, scales, shares, skewness):
    variance = 2 * shares @ scales**2
    third = shares @ (scales**3 * (8 + 4 * skewness**2))
    pvalue = stats.pearson3.sf(t / np.sqrt(variance), third / variance**1.5)
    if pvalue >= 0.05 or t <= 0:
        return max(pvalue, 0.05)
    alone = sum(
        share * cell_tail(np.roots([1, -skew, -1 - t / scale]).max(), skew)
        for scale, share, skew in zip(scales, shares, abs(skewness), strict=True)
    )
    return max(pvalue, min(alone, 0.05))


def cauchy(pvalues, weights):
    statistic = np.average(stats.cauchy.isf(np.clip(pvalues, 1e-300, 0.9)), weights=weights)
    pvalue = stats.cauchy.sf(statistic)
    return min(1.08 * pvalue + 0.1 * pvalue**3, 0.999)


def block(x, y, s, rank, exchangeable, f, groups, is_count, modelled):
    """Return a block's p-value, from its three sets of features."""
    n = x.shape[1]
    w = np.einsum("ia,ja,ka->aijk", x, y, s).reshape(n, -1)
    jumps = np.einsum("i,j,k->ijk", (x**3).sum(1), (y**3).sum(1), (s**3).mean(1)).ravel()
    if groups is not None:
        w = np.array([w[groups == g].sum(0) for g in np.unique(groups)])
    totals, squares, share = w.sum(0) / np.sqrt(f), (w**2).sum(0), rank / len(jumps)
    variances = squares - jumps * totals
    if groups is not None:
        explained = totals**2 / squares / len(w)
        variances *= len(w) * explained / (-(len(w) - 1.5) * np.log(1 - explained))
    if modelled:
        variances = np.maximum(variances / 2, modelled)
    elif exchangeable:
        variances = np.full(len(jumps), max(share / n, variances.mean() / 2))
    else:
        variances = np.maximum(variances, 0.5 * share / n)
    skewness = jumps / np.sqrt(variances)
    if len(jumps) == 1:
        return cell_tail(totals[0] / np.sqrt(variances[0]), skewness[0], is_count)
    weights = 1 / (1 + 0.5 * n * jumps**2)
    scales = weights * variances / share
    t = weights @ (totals**2 - squares)
    if t > 0 and not exchangeable and len(jumps) <= 64:
        scaled = w * np.sqrt(weights * variances / squares)
        gram = scaled @ scaled.T
        np.fill_diagonal(gram, 0)
        scales = np.maximum(scales, np.diag(scaled.T @ gram @ scaled) / (weights * variances))
    return block_tail(t, scales, weights * variances / scales, skewness)


def pvalue(x, y, conjoined, groups=None):
    """Return the p-value of two reductions."""
    n = len(x.freedom)
    f = max((n - np.maximum(x.terms, y.terms).sum()) / (x.freedom @ y.freedom), 1)
    pvalues, weights, boost = [], [], np.clip(0.35 / (x.unexplained * y.unexplained), 1, 8)
    if sparse := x.variances is not None and y.variances is not None:
        rows = min(n * (side.features[0] ** 3).sum() ** 2 for side in (x, y))
        boost = max(boost, min(5 * rows, 30))
    for (i, j, k), weight in BLOCKS.items():
        sides = (x, i), (y, j), (conjoined, k)
        features = [side.features[slice(*side.spans[role, :2])] for side, role in sides]
        rank = np.prod([side.spans[role, 2] for side, role in sides])
        if not rank or (k and np.prod([len(part) for part in features]) > 1024):
            continue
        if not k:
            features[2] = np.ones((1, n))
        free = [side.homogeneous and role in (MEAN, SIZE, SHAPE) for side, role in sides[:2]]
        is_count = len(x.features) == len(y.features) == 1 and groups is None and not k
        exchangeable, modelled = all(free) if k else any(free), 0
        if sparse and not k:
            linear = all((side.spans[role] == side.spans[MEAN]).all() for side, role in sides[:2])
            modelled = linear * max(x.variances @ y.variances, 1 / n)
        pvalues.append(block(*features, rank, exchangeable, f, groups, is_count, modelled))
        weights.append(weight * (boost if (i, j, k) == (MEAN, MEAN, 0) else 1))
    return cauchy(pvalues, weights)


def _u_centred_squares(values):
    """Return the sum of squares of the U-centred kernel (Székely and Rizzo 2014)."""
    n, kernel = len(values), np.outer(values, values)
    np.fill_diagonal(kernel, 0)
    margin = kernel.sum(0) / (n - 2)
    kernel += kernel.sum() / ((n - 1) * (n - 2)) - margin - margin[:, None]
    return (kernel**2).sum() - (np.diag(kernel) ** 2).sum()


def _table_cells(x, y, strata):
    """Return z, the term, scale, share and skewness of each cell that varies, over some strata."""
    totals = covariance = thirds = fourths = 0
    for rows in strata:
        n = rows.sum()
        a, b = (part[:, rows] - part[:, rows].mean(1, keepdims=True) for part in (x, y))
        own = np.kron(a @ a.T, b @ b.T) / max(n - 1, 1)
        third = np.kron((a**3).sum(1), (b**3).sum(1)) * (n / ((n - 1) * (n - 2)) if n > 2 else 0)
        fourth = third**2 / np.maximum(np.diag(own), 1e-30) - 2 * np.diag(own) ** 2
        if n > 3:
            pairs = np.kron(*([_u_centred_squares(row) for row in part] for part in (a, b)))
            fourth += 2 * pairs / (n * (n - 3))
        totals, covariance = totals + (a @ b.T).ravel(), covariance + own
        thirds, fourths = thirds + third, fourths + fourth
    kept = np.diag(covariance) > 1e-12
    totals, thirds, fourths = totals[kept], thirds[kept], fourths[kept]
    covariance = covariance[np.ix_(kept, kept)]
    variances = np.diag(covariance)
    jumps = thirds / variances
    weights = 1 / (variances + 0.5 * jumps**2)
    scales = covariance**2 @ weights / variances
    ratios = (2 * variances**2 + fourths - jumps * thirds) / (2 * variances**2)
    terms = weights * (totals**2 - jumps * totals - variances)
    shares = np.where(ratios > 1e-6, weights * variances / scales * ratios, 0)
    return np.array([totals / variances**0.5, terms, scales, shares, jumps / variances**0.5])


def _table_block(cells, is_count):
    z, terms, scales, shares, skewness = cells
    if len(z) == 1:
        return cell_tail(z[0], skewness[0], is_count)
    return block_tail(terms.sum(), scales, shares, skewness)


def table_pvalue(x, y, stratum, ordered):
    """Return the p-value of two columns of codes within strata."""
    strata = [stratum == s for s in np.unique(stratum)]
    every, trend = [], []
    for values, has_order in zip((x, y), ordered, strict=True):
        indicators = 1.0 * (values == np.unique(values)[:, None])
        every.append(indicators[:1] if len(indicators) == 2 else indicators)
        trend.append((np.arange(len(indicators)) @ indicators)[None] if has_order else every[-1])
    pairs = trend, (every[0], trend[1]), (trend[0], every[1]), every
    blocks = [_table_cells(*pair, strata) for pair in pairs]
    blocks.append(np.hstack([_table_cells(*every, [rows]) for rows in strata]))
    is_count = len(every[0]) == len(every[1]) == 1
    return cauchy(
        [_table_block(cells, is_count) for cells in blocks], [0.3, 0.075, 0.075, 0.15, 0.4]
    )
