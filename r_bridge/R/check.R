#' Test a drawn graph against a table
#'
#' Tests each independence that the graph implies, as `dagitty::localTests()`
#' does, but without assuming linearity. Nodes that are not columns are hidden.
#'
#' @inheritParams discover
#' @param graph A list of `c(cause, effect)`, or a matrix or data frame with
#'   those two columns; a result of [discover()]; a graph of dagitty, bnlearn,
#'   igraph, graph or pcalg; an adjacency matrix with names; the path of a DOT,
#'   dagitty, Tetrad, GraphML or CSV file; or DOT or dagitty text.
#' @param alpha The level of the check.
#' @return A `dagsdr_check`: a plain list, which prints in words and plots.
#'   `pvalue` is for the whole graph. `tests` has a row for each implied
#'   independence, worst first. `missing` and `unsupported` list the edges that
#'   the graph seems to lack, and those of its own that the data do not support.
#' @examplesIf dagsdr_available()
#' check <- check_graph(trees, list(c("Height", "Girth"), c("Girth", "Volume")))
#' check
#' as.data.frame(check)
#' plot(check)
#' @export
check_graph <- function(data, graph, alpha = 0.05, groups = NULL,
                        categorical = NULL, n_jobs = NULL, progress = TRUE,
                        procedure = "adaptive", dim = NULL, n_clusters = NULL,
                        n_permutations = NULL, seed = 0, cache_path = NULL,
                        memory_mb = NULL) {
  options <- arguments("data", "graph")
  columns <- as_columns(data)
  check <- ask("check", columns, as_drawn(graph), as_options(options, columns))
  frames <- c("tests", "missing", "unsupported")
  check[frames] <- lapply(check[frames], as_frame)
  check$hidden <- as.character(check$hidden)
  check$names <- as.character(check$names)
  structure(check, class = "dagsdr_check")
}

#' @param x A `dagsdr_check`.
#' @param ... Not used.
#' @rdname check_graph
#' @export
print.dagsdr_check <- function(x, ...) {
  writeLines(x$text)
  invisible(x)
}

#' @rdname check_graph
#' @export
as.data.frame.dagsdr_check <- function(x, ...) x$tests

# A user's graph as Python takes it: a result, text, a matrix or edges.
as_drawn <- function(graph) {
  if (inherits(graph, "dagsdr_graph")) {
    return(list(json = json(graph)))
  }
  if (is.character(graph) && length(graph) == 1) {
    return(list(text = enc2utf8(path.expand(as.vector(graph)))))
  }
  if (inherits(graph, "fciAlgo")) {
    return(named_matrix(graph@amat, "marks"))
  }
  arcs <- adjacency_of(graph)
  if (!is.null(arcs)) {
    return(named_matrix(arcs, "arcs"))
  }
  list(edges = lapply(edge_rows(graph), function(edge) {
    as.list(enc2utf8(as.character(edge)))
  }))
}

edge_rows <- function(graph) {
  if (is.data.frame(graph)) {
    named <- intersect(c("source", "mark", "target"), names(graph))
    graph <- as.matrix(graph[if (length(named) > 1) named else 1:2])
  }
  if (is.matrix(graph)) graph <- asplit(graph, 1)
  if (!is.list(graph)) {
    stop("a graph must be a list of c(cause, effect)", call. = FALSE)
  }
  unname(graph)
}

# The adjacency matrix of another package's graph; NULL if it is none.
adjacency_of <- function(graph) {
  if (inherits(graph, "pcAlgo")) graph <- graph@graph
  if (inherits(graph, c("bn", "bn.fit"))) {
    bnlearn::amat(graph)
  } else if (inherits(graph, "igraph")) {
    igraph::as_adjacency_matrix(graph, sparse = FALSE)
  } else if (inherits(graph, "graph")) {
    methods::as(graph, "matrix")
  } else if (inherits(graph, "amat")) {
    stop("give pcalg's result itself, not its amat", call. = FALSE)
  } else if (is.matrix(graph) && !is.character(graph)) {
    graph
  }
}

named_matrix <- function(matrix, kind) {
  names <- colnames(matrix)
  if (is.null(names) || !identical(names, rownames(matrix))) {
    stop(
      "a graph's matrix must have the nodes' names on its rows and columns",
      call. = FALSE
    )
  }
  values <- array(as.double(matrix), dim(matrix))
  stats::setNames(list(values, as.list(enc2utf8(names))), c(kind, "names"))
}
