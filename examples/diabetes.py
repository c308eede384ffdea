"""Learn a graph of scikit-learn's diabetes data with causal-learn's PC and this test."""

from causallearn.search.ConstraintBased.PC import pc
from sklearn.datasets import load_diabetes

from dagsdr_plugin import SDRCCCO

table = load_diabetes(as_frame=True, scaled=False).frame
found = pc(table.to_numpy(), 0.01, indep_test=SDRCCCO, node_names=list(table), show_progress=False)
for edge in found.G.get_graph_edges():
    print(edge)
