#' Learn a causal graph from a table
#'
#' Runs DAG-PC. Constant and identifier columns, and copies, are named in a
#' warning and left out of the search.
#'
#' @param data A matrix, data frame or tibble.
#' @param alpha An edge goes when a p-value of its ends is above this.
#' @param forbidden,required Arrows: a list of `c(cause, effect)`, or a matrix
#'   or data frame with those two columns.
#' @param tiers A list of vectors of columns, earliest first.
#' @param refine Whether to find more arrows by a model of each variable's
#'   noise, which assumes more.
#' @param ... `max_depth`, `bootstrap`, `n_jobs`, `progress`, and the options of
#'   [sdrCCCOtest()].
#' @return A `dagsdr_graph`, a plain list. In `adjacency`, `[i, j] = 1` and
#'   `[j, i] = 0` is an arrow from i to j, and both 1 an undirected edge.
#'   `edges` is a data frame with each edge's largest p-value, the set that gave
#'   it, and what its arrow rests on. `left_out` gives the reasons for columns
#'   that were not searched.
#' @examplesIf dagsdr_available()
#' graph <- discover(airquality[1:4])
#' graph
#' plot(graph)
#' @export
discover <- function(data, alpha = 0.01, forbidden = NULL, required = NULL,
                     tiers = NULL, refine = FALSE, ...) {
  options <- list(alpha = alpha, refine = refine, ...)
  columns <- as_columns(data, options$categorical)
  knowledge <- list(forbidden = forbidden, required = required, tiers = tiers)
  for (what in names(Filter(Negate(is.null), knowledge))) {
    options[[what]] <- name_groups(knowledge[[what]], columns$names, what)
  }
  graph <- unwrap(python()$discover(columns, as_options(options)))
  dimnames(graph$adjacency) <- list(columns$names, columns$names)
  sets <- graph$edges$conditioning_set
  edges <- graph$edges[names(graph$edges) != "conditioning_set"]
  graph$edges <- as.data.frame(lapply(edges, function(x) c(unlist(x), NA[0])))
  graph$edges$conditioning_set <- lapply(sets, as.character)
  graph$left_out <- unlist(graph$left_out)
  structure(graph, class = "dagsdr_graph")
}

# Groups of columns, given by name or position, as lists of names.
name_groups <- function(groups, names, what) {
  if (is.matrix(groups) || is.data.frame(groups)) {
    groups <- asplit(as.matrix(groups), 1)
  }
  if (!is.list(groups)) {
    stop(what, " must be a list of vectors of columns", call. = FALSE)
  }
  lapply(unname(groups), function(group) {
    as.list(names[positions(group, names, what)])
  })
}

#' @param x A `dagsdr_graph`.
#' @rdname discover
#' @export
print.dagsdr_graph <- function(x, ...) {
  marks <- ifelse(x$edges$directed, "-->", "---")
  lines <- paste(x$edges$source, marks, x$edges$target)
  writeLines(if (length(lines)) lines else "No edges.")
  invisible(x)
}
