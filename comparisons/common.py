"""Where the studies keep their results, and how their tables reach the docs."""

import re
from pathlib import Path

HERE = Path(__file__).parent
RESULTS = HERE / "results"
DOCS = HERE.parent / "docs"
FIGURES = DOCS / "figures"


def markdown(frame):
    """Format a DataFrame, with its index, as a Markdown table."""
    frame = frame.reset_index()
    rows = [frame.columns, ["---"] * frame.shape[1], *frame.fillna("").to_numpy()]
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)


def publish(name, frame):
    """Print a table, and put it between its two markers in whichever page has them."""
    table = markdown(frame)
    print(f"\n{name}\n{table}")
    pattern = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in DOCS.rglob("*.md"):
        text = page.read_text(encoding="utf-8")
        if pattern.search(text):
            filled = pattern.sub(lambda found: f"{found[1]}\n{table}\n\n{found[2]}", text)
            page.write_text(filled, encoding="utf-8")


def save_figure(figure, name):
    FIGURES.mkdir(exist_ok=True)
    figure.savefig(FIGURES / name, dpi=90)
