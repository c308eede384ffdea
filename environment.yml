# Python, R and both bridges in one environment, so that they share their libraries.
name: dagsdr
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - r-base=4.5
  - r-reticulate
  - rpy2
  # For the R package's tests and checks.
  - r-bnlearn
  - r-dagitty
  - r-igraph
  - r-lintr
  - r-testthat>=3.2
  - r-tibble
