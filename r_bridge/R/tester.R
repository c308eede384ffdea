# Two testers are kept: kpc goes back and forth between the data and residuals.
kept_testers <- 2

# The Python tester for a suffStat. identical() answers at once for the very
# same object, and notices any change of the data or the options.
tester_for <- function(suffStat) {
  entries <- state$testers
  found <- Position(function(entry) identical(entry$key, suffStat), entries)
  if (is.na(found)) {
    found <- kept_testers
    tester <- new_tester(suffStat)
  } else {
    tester <- entries[[found]]$tester
  }
  # The key is renewed too: an equal copy would be compared in full every time.
  entry <- list(key = suffStat, tester = tester)
  state$testers <- c(list(entry), entries[-found])
  tester
}

new_tester <- function(suffStat) {
  if (!is.list(suffStat) || is.null(suffStat[["data"]])) {
    stop("suffStat must be a list such as list(data = X)", call. = FALSE)
  }
  options <- suffStat[names(suffStat) != "data"]
  if (from_kpc_residuals()) options[c("categorical", "cache_path")] <- NULL
  if (NROW(options[["groups"]]) == 1) {
    stop(
      "groups must have a value for each row, as every column is a node",
      call. = FALSE
    )
  }
  columns <- as_columns(suffStat[["data"]])
  tester <- ask("tester", columns, as_options(options, columns))
  tester$names <- unlist(columns$names)
  tester
}

# Return a test's strength and p-value. Python answers at once unless a search
# might need another answer than a user, who gets the test's own.
answer <- function(tester, columns) {
  if (tester$has_floor) ask(tester$check_alpha, hosts_alpha())
  found <- tester$quick(columns)
  if (!is.na(found[2])) {
    return(found)
  }
  ask(tester$careful, columns, length(host_frames()) > 0)
}

# The calls of the hosts' functions that led here, latest first.
host_frames <- function() {
  hosts <- c("pcalg", "kpcalg", "bnlearn")
  is_host <- function(frame) environmentName(topenv(frame)) %in% hosts
  Filter(is_host, rev(sys.frames()))
}

hosts_alpha <- function() {
  for (frame in host_frames()) {
    alpha <- tryCatch(frame[["alpha"]], error = function(error) NULL)
    if (is.numeric(alpha)) {
      return(alpha)
    }
  }
}

# kpc's regrVonPS passes the user's options with other data, to which neither
# their list of categories nor their cache file applies.
from_kpc_residuals <- function() {
  callers <- vapply(sys.calls(), function(call) deparse(call[[1]])[1], "")
  any(endsWith(callers, "regrVonPS"))
}

#' The test for pcalg and kpcalg
#'
#' An `indepTest` for `pcalg::skeleton()`, `pc()`, `fci()` and `rfci()`, and for
#' `kpcalg::kpc()`. Each test uses the rows that are complete in its columns.
#'
#' @param x,y The positions of two columns.
#' @param S The positions of the conditioning columns.
#' @param suffStat A list with `data`, a matrix, data frame or tibble, and any
#'   of the options `groups` (a value for each row), `categorical`, `procedure`,
#'   `dim`, `n_clusters`, `n_permutations`, `seed`, `cache_path` and
#'   `memory_mb`, as in [discover()]. Factors and text are categories; ordered
#'   factors keep their order.
#' @return The p-value, or `NA` if too few rows are complete. Inside a host's
#'   search it is 0 in that case, so that the edge stays whatever `NAdelete` is.
#'   Nor does an edge go because `S` only costs rows, or fixes `x` or `y`.
#' @examplesIf dagsdr_available()
#' z <- rnorm(300)
#' data <- cbind(z^2 + rnorm(300), z^2 + rnorm(300), z)
#' sdrCCCOtest(1, 2, suffStat = list(data = data))
#' sdrCCCOtest(1, 2, 3, suffStat = list(data = data))
#' if (requireNamespace("pcalg", quietly = TRUE)) {
#'   pcalg::pc(list(data = data), sdrCCCOtest, alpha = 0.01, p = 3)
#' }
#' @export
sdrCCCOtest <- function(x, y, S = NULL, suffStat) {
  tester <- tester_for(suffStat)
  if (length(x) != 1 || length(y) != 1) {
    stop("x and y must each be one column", call. = FALSE)
  }
  pvalue <- answer(tester, positions(c(x, y, S), tester$names, "x, y or S"))[2]
  if (is.na(pvalue)) NA_real_ else pvalue
}

#' The test for bnlearn
#'
#' Pass it as `fun`, with `test = "custom-test"`.
#'
#' @param x,y The names of two columns.
#' @param z The names of the conditioning columns.
#' @param data A data frame.
#' @param args A list of the options of [sdrCCCOtest()].
#' @return The strength, as the statistic, and the p-value.
#' @examplesIf dagsdr_available() && requireNamespace("bnlearn", quietly = TRUE)
#' data <- data.frame(a = rnorm(300), b = rnorm(300))
#' data$c <- data$a^2 + data$b + rnorm(300)
#' bnlearn::pc.stable(data, test = "custom-test", fun = bnlearn_test)
#' @export
bnlearn_test <- function(x, y, z, data, args) {
  tester <- tester_for(c(list(data = data), args))
  answer(tester, positions(c(x, y, z), tester$names, "x, y or z"))
}
