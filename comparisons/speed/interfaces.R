# The R rows of interfaces.py. Prints the seconds of pcalg's pc on the first
# table and of discover on the second, then of one call whose p-value is cached,
# on 200 rows and on 100,000.
library(dagsdr)

seconds <- function(expression) system.time(expression)[["elapsed"]]

# The time of a second run, after one on other rows.
warm <- function(search, path) {
  data <- as.matrix(read.csv(path))
  search(data[-1, ])
  seconds(search(data))
}

in_pcalg <- function(data) {
  pcalg::pc(list(data = data), sdrCCCOtest, alpha = 0.01, p = ncol(data))
}

one_call <- function(n, calls = 20000) {
  stat <- list(data = matrix(rnorm(4 * n), n))
  sdrCCCOtest(1, 2, 3:4, stat)
  seconds(for (k in seq_len(calls)) sdrCCCOtest(1, 2, 3:4, stat)) / calls
}

paths <- commandArgs(TRUE)
cat(
  warm(in_pcalg, paths[1]), warm(discover, paths[2]),
  one_call(200), one_call(1e5)
)
