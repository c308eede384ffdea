"""The discrete networks of R's bnlearn (Scutari 2010): its data sets, true graphs and search."""

import subprocess

import pandas as pd

from comparisons.real_tables import from_r

NETWORKS = ("asia", "alarm", "insurance", "hailfinder")
ROWS = 5000


def _adjacency(script):
    """Return the matrix of the network that an R script leaves in ``dag``."""
    script = f"library(bnlearn); {script}; write(t(amat(dag)[names(d), names(d)]), '', ncol(d))"
    lines = subprocess.check_output(["Rscript", "-e", script], text=True).splitlines()
    return pd.DataFrame([line.split() for line in lines]).astype(int).to_numpy()


def _rows(name, part):
    return f"bnlearn::{name}[{part * ROWS} + 1:{ROWS}, ]"


def network(name, part=0):
    """Return 5,000 rows of a data set, and the DAG that its help page gives."""
    truth = (
        f"d <- {name}; page <- tempfile(); example <- new.env();"
        f"tools::Rd2ex(tools::Rd_db('bnlearn')[['{name}.Rd']], page, commentDontrun = TRUE);"
        "source(page, local = example);"
        "dag <- Filter(function(x) inherits(x, 'bn'), as.list(example))[[1]]"
    )
    return from_r(_rows(name, part)).astype(str).astype("category"), _adjacency(truth)


def tabu(name, part=0):
    return _adjacency(f"d <- {_rows(name, part)}; dag <- tabu(d)")
