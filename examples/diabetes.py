"""Run the test inside causal-learn's PC, and then `discover`, on a real table.

The table has 442 patients with diabetes (Efron, Hastie, Johnstone and Tibshirani 2004), as
scikit-learn ships it. Total cholesterol and its ratio to HDL are left out: each is a formula of
the other blood lipids.
"""

from causallearn.search.ConstraintBased.PC import pc
from sklearn.datasets import load_diabetes

from dagsdr_plugin import SDRCCCO, discover

NAMES = {
    "age": "age",
    "sex": "sex",
    "bmi": "body mass index",
    "bp": "blood pressure",
    "s2": "LDL cholesterol",
    "s3": "HDL cholesterol",
    "s5": "triglycerides",
    "s6": "blood sugar",
    "target": "progression",
}
# What a physician would assume: no column causes one in an earlier tier. Progression of the
# disease was measured a year after the rest.
TIERS = [
    ["age", "sex"],
    ["body mass index"],
    ["blood pressure", "LDL cholesterol", "HDL cholesterol", "triglycerides", "blood sugar"],
    ["progression"],
]

table = load_diabetes(as_frame=True, scaled=False).frame[list(NAMES)].rename(columns=NAMES)
data, names = table.to_numpy(), list(table.columns)

print("1. The plugin in causal-learn: pc(data, indep_test=SDRCCCO)")
print("   Each column's neighbours, to which it stays related whatever is held fixed:\n")
graph = pc(data, indep_test=SDRCCCO, node_names=names, show_progress=False).G
for node in graph.get_nodes():
    neighbours = ", ".join(other.get_name() for other in graph.get_adjacent_nodes(node))
    print(f"   {node.get_name():>15}: {neighbours}")

print("\n2. The search, told the order of the tiers: discover(table, tiers=TIERS)")
edges = discover(table, tiers=TIERS).edges.sort_values("strength", ascending=False)
tier = {name: number for number, members in enumerate(TIERS) for name in members}
across_tiers = edges.source.map(tier) != edges.target.map(tier)
print("   Direct effects across the tiers, strongest first, on a scale from 0 to 1:\n")
for edge in edges[across_tiers].itertuples():
    print(f"   {edge.source:>15} --> {edge.target:<15}  {edge.strength:.2f}")
print("\n   Edges within a tier, where nothing known gives the direction:\n")
for edge in edges[~across_tiers].itertuples():
    print(f"   {edge.source:>15} --- {edge.target:<15}  {edge.strength:.2f}")
