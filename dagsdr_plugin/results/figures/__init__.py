"""Pictures: what to show (sketch), where (layers, layout), how (scene), and Matplotlib (plot)."""
