"""The table: its types, missing values and screening, and the files that it comes from."""
