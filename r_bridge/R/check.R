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

# A user's graph as Python takes it: a result, text, edges, or a matrix of marks.
as_drawn <- function(graph) {
  if (inherits(graph, "dagsdr_graph")) {
    return(list(json = json(graph)))
  }
  if (is.character(graph) && length(graph) == 1) {
    return(list(text = enc2utf8(path.expand(as.vector(graph)))))
  }
  marks <- host_marks(graph)
  if (!is.null(marks)) {
    if (is.null(colnames(marks))) {
      stop("the graph's nodes must have names", call. = FALSE)
    }
    return(list(
      marks = unname(marks + 0), names = as.list(colnames(marks)),
      pag = inherits(graph, "fciAlgo")
    ))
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

# The marks of another package's graph, or of an adjacency matrix, in the coding
# of pcalg's fci. NULL for anything else.
host_marks <- function(graph) {
  if (inherits(graph, "fciAlgo")) {
    return(graph@amat)
  }
  if (inherits(graph, "pcAlgo")) graph <- graph@graph
  arcs <- if (inherits(graph, c("bn", "bn.fit"))) {
    bnlearn::amat(graph)
  } else if (inherits(graph, "igraph")) {
    igraph::as_adjacency_matrix(graph, sparse = FALSE)
  } else if (inherits(graph, "graph")) {
    methods::as(graph, "matrix")
  } else if (is.matrix(graph) && !is.character(graph)) {
    graph
  }
  if (is.null(arcs)) {
    return(NULL)
  }
  if (nrow(arcs) != ncol(arcs)) {
    stop("an adjacency matrix must be square", call. = FALSE)
  }
  arcs <- arcs != 0
  ifelse(arcs & !t(arcs), 2, 3 * t(arcs))
}
