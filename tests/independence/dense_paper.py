"""The paper's equations written out on n-by-n matrices, as the reference for the fast code."""

import numpy as np
from numpy.linalg import eigh, inv, norm
from scipy.spatial.distance import pdist, squareform


def standardise(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def gram(points):
    """Equations 4 and 19, centred."""
    distances = pdist(points)
    centring = np.eye(len(points)) - 1 / len(points)
    return centring @ np.exp(-(squareform(distances) ** 2) / distances.mean() ** 2) @ centring


def smoother(g, relative):
    return g @ inv(g + relative * eigh(g)[0][-1] * np.eye(len(g)))


def gcv(g1, g2):
    def criterion(relative):
        hat = smoother(g2, relative)
        return norm(g1 - hat @ g1) / (np.trace(np.eye(len(g1)) - hat) / len(g1))

    return min(np.logspace(-4, 1, 11), key=criterion)


def gsir(pair, given, dim):
    """Equations 14 and 15."""
    g_pair, g_given = gram(pair), gram(given)
    hat = smoother(g_given, gcv(g_pair, g_given))
    matrix = hat @ smoother(g_pair, gcv(g_given, g_pair)) @ hat
    return standardise(hat @ eigh(matrix)[1][:, ::-1][:, :dim])


def leading(g):
    """Equations 20 and 21."""
    values, vectors = eigh(g)
    values, vectors = values[::-1], vectors[:, ::-1]
    rank = np.argmax(np.cumsum(values) / values.sum() >= 0.99) + 1
    return np.diag(np.sqrt(values[:rank])), vectors[:, :rank]


def statistic(x, y, u, order):
    """Equations 17 and 18, with the observations of (y, u) in the given order."""
    root_x, v_x = leading(gram(np.c_[x, u]))
    root_y, v_y = leading(gram(np.c_[y, u][order]))
    v_u = leading(gram(u))[1] if u.size else u
    operator = root_x @ v_x.T @ (np.eye(len(x)) - v_u @ v_u.T) @ v_y @ root_y / len(x)
    return np.trace(operator @ operator.T)
