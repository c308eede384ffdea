"""Learn a graph of scikit-learn's diabetes data, and print what it is sure of."""

from sklearn.datasets import load_diabetes

from dagsdr_plugin import discover

edges = discover(load_diabetes(as_frame=True, scaled=False).frame).edges
sure = edges.confidence >= 0.7
print("Arrows, with the chance that each is right:")
for edge in edges[sure].itertuples():
    print(f"  {edge.source} --> {edge.target}  ({edge.confidence:.2f})")
print("Edges whose direction is unsure:")
for edge in edges[~sure].itertuples():
    print("  " + " --- ".join(sorted([edge.source, edge.target])))
