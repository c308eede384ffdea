"""A score for hosts that choose their level by how well the parents found predict a variable."""

import numpy as np

from ..arrays import Floats

# Cosines of a parent's ranks. Beside its line they follow a curve with up to three turns.
FREQUENCIES = np.arange(1, 5)


def additive_aic(responses: Floats, parents: Floats) -> float:
    """Return Akaike's criterion, a row, of a Gaussian additive model. Variables are in rows."""
    n = responses.shape[1]
    terms = [np.ones(n)]
    for values in parents:
        ranks = np.searchsorted(np.sort(values), values) / n
        terms += [(values - values.mean()) / (values.std() or 1)]
        terms += list(np.cos(np.pi * np.outer(FREQUENCIES, ranks)))
    design = np.transpose(terms)
    coefficients, _, rank, _ = np.linalg.lstsq(design, responses.T, rcond=None)
    variances = (responses.T - design @ coefficients).var(axis=0)
    return float(np.sum(np.log(variances + np.finfo(float).tiny) + 2 * rank / n))
