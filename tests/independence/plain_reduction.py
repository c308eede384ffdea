"""Step 1's formulas in plain NumPy and SciPy: slow, dense, and with no selection of terms."""

import numpy as np
from scipy import linalg, stats


def normal_scores(values):
    return stats.norm.ppf((stats.rankdata(values) - 0.5) / len(values))


def kernel_features(values, bandwidth, count):
    """T_j(t) = cos(j arccos t), for t = v / sqrt(bandwidth^2 + v^2)."""
    angle = np.arccos(values / np.hypot(bandwidth, values))
    return np.cos(np.outer(np.arange(1, count + 1), angle))


def hat_matrix(terms):
    return np.linalg.pinv(terms) @ terms


def orthonormal(rows):
    """Gram-Schmidt in order, keeping each row's sign."""
    q, r = np.linalg.qr(rows.T)
    return (q * np.sign(np.diag(r))).T


def gsir(features, terms):
    """Return the falling eigenvalues of F P F' v = lambda F F' v, and the predictors P F' v."""
    centred, hat = features - features.mean(axis=1, keepdims=True), hat_matrix(terms)
    values, vectors = linalg.eigh(centred @ hat @ centred.T, centred @ centred.T)
    return values[::-1], vectors.T[::-1] @ centred @ hat


def features(values, terms):
    """Return the white residual features of a number, fitted on its own scale by the terms."""
    residual_maker = np.eye(len(values)) - hat_matrix(terms)
    studentised = residual_maker @ values / np.sqrt(np.diag(residual_maker))
    studentised /= np.abs(studentised).mean() * np.sqrt(np.pi / 2)
    of_residual = kernel_features(studentised, 3, 3)
    of_variable = kernel_features(normal_scores(values), 2, 8)
    return np.concatenate([orthonormal(f @ residual_maker) for f in (of_residual, of_variable)])
