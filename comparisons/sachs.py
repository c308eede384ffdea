"""The paper's Table 7, on 100 subsamples of 90 rows; and DAG-PC on the whole baseline condition.

    python -m comparisons.sachs [FILE] [--n-jobs 2]

The data are those of Sachs, Perez, Pe'er, Lauffenburger and Nolan (Science 308, 2005), as kept
under CC0 in the repository cmu-phil/example-causal-datasets. Without FILE they are downloaded.
"""

import argparse
import hashlib
import io
import time
from pathlib import Path
from urllib.request import urlopen

import pandas as pd
from causallearn.search.ConstraintBased.PC import pc

from comparisons.common import RESULTS, publish
from dagsdr_plugin import SDRCCCO, compare, discover
from dagsdr_plugin.execution.worker import one_thread
from dagsdr_plugin.graph.scores import score
from dagsdr_plugin.harness.datasets import subsampled
from dagsdr_plugin.harness.methods import from_causal_learn

SOURCE = (
    "https://raw.githubusercontent.com/cmu-phil/example-causal-datasets/"
    "a23adc349a23fc34d258193b45c60522ca6355b4/real/sachs/"
)
DATA, GRAPH = "data/sachs.2005.continuous.txt", "ground.truth/sachs.2005.ground.truth.graph.txt"
SHA256 = "a488589b0f021b2a261ff2c696a908c6823051b0d98693e0fa0e78bb12097063"
BASELINE_ROWS = 853
PUBLISHED = {"A": "21.2 (1.31)", "B": "23.6 (1.07)", "C": "21.1 (1.91)", "D-paper": "20.6 (0.79)"}


def load(path):
    """Return the baseline condition and the reference edges; sachs_edges.tsv lies beside FILE."""
    content = path.read_bytes() if path else urlopen(SOURCE + DATA).read()
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise SystemExit("the Sachs data do not have the expected SHA-256")
    if path:
        edges = pd.read_csv(path.with_name("sachs_edges.tsv"), sep="\t")
    else:
        lines = urlopen(SOURCE + GRAPH).read().decode().splitlines()
        edges = [line.split()[1:4:2] for line in lines if "-->" in line]
    return pd.read_csv(io.BytesIO(content), sep="\t")[:BASELINE_ROWS], edges


def whole(data, edges):
    dag = next(subsampled(data, edges, None, None, 1, 0)).dag

    def host(test):
        graph = pc(data.to_numpy(), 0.05, test, show_progress=False)
        return from_causal_learn(graph.G.graph)

    runs = {
        "pc with SDRCCCO, alpha 0.05": lambda: host(SDRCCCO),
        "pc with KCI, alpha 0.05": lambda: host("kci"),
        "pc with RCIT, alpha 0.05": lambda: host("rcit"),
        "discover, PC": lambda: discover(data, method="pc", progress=False).adjacency,
        "discover": lambda: discover(data, progress=False).adjacency,
    }
    runs["discover"]()
    rows = {}
    for name, run in runs.items():
        start, found = time.perf_counter(), run()
        seconds, scores = time.perf_counter() - start, score(found, dag)
        rows[name] = {
            "of 20 adjacencies": 20 - scores["missed"], "others": scores["extra"],
            "right arrows": int(((found > found.T) & (dag == 1)).sum()),
            "reversed": scores["reversed"], "SHD to the DAG": scores["dag_shd"],
            "seconds": f"{seconds:.2f}",
        }  # fmt: skip
    return pd.DataFrame(rows).T.rename_axis("method")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--n-jobs", type=int)
    options = parser.parse_args()
    data, edges = load(options.file)
    summary = compare(
        data=data, edges=edges, n=90, repeats=100, engine="r", alpha_grid=(),
        n_jobs=options.n_jobs, out=RESULTS / "sachs",
    ).summary().reset_index().set_index("method")  # fmt: skip

    def both(mean, spread, digits):
        return summary[mean].map(f"{{:.{digits}f}} ".format) + summary[spread].map(
            "({:.2f})".format
        )

    table = {
        "SHD (sd)": both("shd", "shd_sd", 1),
        "less D (se)": both("shd_diff", "shd_diff_se", 2),
    }
    table |= {
        "skeleton AUC (sd)": both("skeleton_auc", "skeleton_auc_sd", 3),
        "published SHD": PUBLISHED,
    }
    publish("table 7", pd.DataFrame(table).rename_axis("method"))
    with one_thread():
        publish("sachs whole", whole(data, edges))


if __name__ == "__main__":
    main()
