# The reticulate rows of speed.py. Prints the seconds of pcalg's pc, and of one
# call whose p-value is cached, on 200 rows and on 100,000.
library(dagsdr)

seconds <- function(expression) system.time(expression)[["elapsed"]]

search <- function(data) {
  pcalg::pc(list(data = data), sdrCCCOtest, alpha = 0.01, p = ncol(data))
}

one_call <- function(n, calls = 20000) {
  stat <- list(data = matrix(rnorm(4 * n), n))
  sdrCCCOtest(1, 2, 3:4, stat)
  seconds(for (k in seq_len(calls)) sdrCCCOtest(1, 2, 3:4, stat)) / calls
}

data <- as.matrix(read.table(commandArgs(TRUE)))
invisible(search(data[1:150, ]))
cat(seconds(search(data)), one_call(200), one_call(1e5))
