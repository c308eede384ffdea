# The R side of dagsdr_plugin.r. Data, names and options all arrive as values.

# A callback into Python answers -1 when it has failed.
checked <- function(value) {
  if (value < 0) stop(errorCondition("Python failed", class = "dagsdr_stop"))
  value
}

# An indepTest that asks Python. kpc swaps the data while it orients, and
# identical() notices that at no cost when the matrix is the same object.
python_test <- function(data, ask, swap) {
  force(data)
  function(x, y, S = NULL, suffStat) {
    if (!identical(suffStat$data, data)) {
      data <<- suffStat$data
      checked(swap(as.double(as.matrix(data))))
    }
    checked(ask(as.integer(c(x, y, S))))
  }
}

# One of the hosts' own tests. It visits Python now and then, for Ctrl-C.
host_test <- function(name, poll) {
  gaussian <- name == "gaussCItest"
  test <- if (gaussian) pcalg::gaussCItest else kpcalg::kernelCItest
  calls <- 0
  function(x, y, S = NULL, suffStat) {
    calls <<- calls + 1
    if (!gaussian || calls %% 256 == 0) checked(poll())
    test(x, y, S, suffStat)
  }
}

run <- function(algorithm, values, labels, test, statistics, arguments) {
  data <- matrix(values, ncol = length(labels))
  statistics$data <- data
  if (!is.null(statistics$C)) statistics$C <- matrix(statistics$C, ncol(data))
  inner <- if (is.null(test$name)) {
    python_test(data, test$ask, test$swap)
  } else {
    host_test(test$name, test$poll)
  }
  calls <- 0
  counted <- function(x, y, S = NULL, suffStat) {
    calls <<- calls + 1
    inner(x, y, S, suffStat)
  }
  host <- switch(algorithm, pc = pcalg::pc, fci = pcalg::fci, kpc = kpcalg::kpc)
  search <- function(...) host(statistics, counted, labels = labels, ...)
  tryCatch({
    fit <- do.call(search, arguments)
    marks <- if (algorithm == "fci") {
      fit@amat
    } else {
      methods::as(fit@graph, "matrix")
    }
    list(as.integer(marks), calls, fit)
  }, dagsdr_stop = function(condition) NULL)
}
