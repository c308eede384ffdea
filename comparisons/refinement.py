"""What refine=True gains and risks, beside kpcalg's kpc and lingam's RESIT.

    python -m comparisons.refinement

The peers need kpcalg, and `pip install lingam`. Rows in results/refinement.csv are kept.
"""

import time

import pandas as pd

from comparisons.common import RESULTS, publish
from comparisons.graph_models import MODELS
from dagsdr_plugin import discover, r
from dagsdr_plugin.execution.worker import one_thread
from dagsdr_plugin.graph.scores import score

N, P, GRAPHS, PEER_GRAPHS = 200, 50, 10, 2
PEER_MODELS = ["cosine, 2 neighbours", "mixed"]


def resit(data):
    """RESIT with additive splines, a regression that suits these models and is quick."""
    from lingam import RESIT
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import SplineTransformer

    regressor = make_pipeline(SplineTransformer(n_knots=4, knots="quantile"), Ridge())
    standardised = (data - data.mean(axis=0)) / data.std(axis=0)
    return (RESIT(regressor).fit(standardised).adjacency_matrix_.T != 0).astype(int)


OURS = {
    "discover": lambda data: discover(data, progress=False).adjacency,
    "refined": lambda data: discover(data, refine=True, progress=False).adjacency,
}
PEERS = {"kpc": lambda data: r.kpc(data, indep_test="kernelCItest").adjacency, "RESIT": resit}


def main():
    path = RESULTS / "refinement.csv"
    rows = pd.read_csv(path).to_dict("records") if path.exists() else []
    done = {(row["model"], row["seed"], row["method"]) for row in rows}
    OURS["refined"](MODELS["mixed"][0](N, P, 99)[0])
    for model, (draw, _) in MODELS.items():
        for seed in range(GRAPHS):
            data, dag = draw(N, P, seed)
            methods = OURS | (PEERS if model in PEER_MODELS and seed < PEER_GRAPHS else {})
            for method, run in methods.items():
                if (model, seed, method) not in done:
                    start, found = time.perf_counter(), run(data)
                    row = {"model": model, "seed": seed, "method": method}
                    row["seconds"] = round(time.perf_counter() - start, 3)
                    rows.append(row | {k: score(found, dag)[k] for k in ("dag_shd", "reversed")})
                    pd.DataFrame(rows).to_csv(path, index=False)
    report(pd.DataFrame(rows))


def report(results):
    means = results.groupby(["method", "model"], sort=False).mean()
    plain, refined = means.loc["discover"], means.loc["refined"]
    table = {
        "SHD": plain.dag_shd.round(1),
        "refined": refined.dag_shd.round(1),
        "ratio": (refined.dag_shd / plain.dag_shd).round(2),
        "target": {model: target for model, (_, target) in MODELS.items()},
        "more reversed arrows": (refined.reversed - plain.reversed).map("{:+.1f}".format),
        "time ratio": (refined.seconds / plain.seconds).round(1),
    }
    publish("refinement", pd.DataFrame(table).rename_axis("model"))
    shared = results[results.model.isin(PEER_MODELS) & (results.seed < PEER_GRAPHS)]
    peers = shared.groupby(["model", "method"])[["dag_shd", "reversed", "seconds"]].mean()
    publish("refinement peers", peers.round(2).rename(columns={"dag_shd": "SHD"}))


if __name__ == "__main__":
    with one_thread():
        main()
