#' Learn a causal graph from a table
#'
#' Constant and identifier columns, and copies, are named in a warning and left
#' out of the search. Options name columns by name or by position.
#'
#' @param data A matrix, data frame or tibble, with numbers, logicals, dates,
#'   factors, text and `NA`.
#' @param alpha An edge goes when a p-value of its ends is above this.
#' @param forbidden,required Arrows: a list of `c(cause, effect)`, or a matrix
#'   or data frame with those two columns.
#' @param tiers A list of vectors of columns, earliest first.
#' @param refine Whether to draw the arrows that rest on a model of each
#'   variable's noise. By default `"order"` does and `"pc"` does not.
#' @param method `"order"`, a search over causal orders in which the test has
#'   the last word on each edge, or `"pc"`, the paper's Algorithm 1.
#' @param hidden Whether to allow for common causes that the table lacks. The
#'   result is then a PAG.
#' @param context The columns that say which experiment, site or batch a row
#'   came from.
#' @param targets The columns that each condition is known to act on, as in
#'   `list(drug = "mek")`.
#' @param lags For a time series, the longest lag. 0 says that the rows are
#'   independent.
#' @param time The column of each row's time. By default it is the index of a
#'   `zoo` or `xts` series, or the order of the rows.
#' @param groups The column of each row's person, school or site, or a vector
#'   with a value for each row.
#' @param knowledge The path of a knowledge file in Tetrad's format.
#' @param max_depth The largest conditioning set.
#' @param bootstrap The number of resamples that give each edge its stability.
#' @param keep Columns to search although they look like identifiers.
#' @param n_jobs Worker processes; -1 is all cores.
#' @param progress Whether long steps show a bar.
#' @param cache_path A file that receives each p-value as it is computed, and
#'   supplies them to a later run.
#' @param memory_mb The bound on reused intermediate results, 512 by default.
#' @inheritParams ci_test
#' @param categorical Columns of numbers that are unordered categories.
#' @return A `dagsdr_graph`: a plain list, which survives [saveRDS()]. Like a
#'   fitted model, it holds the rows that were searched.
#'
#'   * `edges` has a row an edge, with its mark (`-->`, `---`, `<->`, `o->` or
#'     `o-o`), p-value, strength and sign, and its arrow's basis and confidence.
#'   * In `adjacency`, `[i, j] = 1` and `[j, i] = 0` is an arrow from i to j,
#'     and both 1 any other edge. Lagged edges are in `edges` only.
#'   * `marks[i, j]` is the mark at j, as in `pcalg::fci()`: 1 circle,
#'     2 arrowhead, 3 tail.
#'   * `left_out` gives the reasons for columns that were not searched,
#'     `untested` the pairs with too few rows together, `moved` the columns that
#'     each condition moves, and `stability` each arrow's share of resamples.
#' @seealso [plot.dagsdr_graph()], [adjustment_set()], [to_graphNEL()],
#'   [save_graph()]
#' @examplesIf dagsdr_available()
#' graph <- discover(mtcars[c("mpg", "wt", "hp", "qsec")])
#' graph
#' as.data.frame(graph)
#' @export
discover <- function(data, alpha = 0.01, forbidden = NULL, required = NULL,
                     tiers = NULL, refine = NULL, method = "order",
                     hidden = FALSE, context = NULL, targets = NULL,
                     lags = NULL, time = NULL, groups = NULL, knowledge = NULL,
                     max_depth = NULL, bootstrap = 0, categorical = NULL,
                     keep = NULL, n_jobs = NULL, progress = TRUE,
                     procedure = "adaptive", dim = NULL, n_clusters = NULL,
                     n_permutations = NULL, seed = 0, cache_path = NULL,
                     memory_mb = NULL) {
  options <- arguments("data")
  columns <- as_columns(data)
  new_graph(ask("discover", columns, as_options(options, columns)))
}

# The calling function's arguments, less those named.
arguments <- function(...) {
  names <- setdiff(names(formals(sys.function(sys.parent()))), c(...))
  mget(names, parent.frame())
}
