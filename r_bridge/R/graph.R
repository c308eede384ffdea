# A graph is a plain list. `json` is the whole result as Python saves it, and
# `rows` are those searched. From these Python answers later questions.
new_graph <- function(parts) {
  names <- as.character(parts$names)
  for (matrix in c("adjacency", "marks", "stability")) {
    if (!is.null(parts[[matrix]])) {
      dimnames(parts[[matrix]]) <- list(names, names)
    }
  }
  parts$names <- names
  parts$lines <- as.character(parts$lines)
  parts$edges <- as_frame(parts$edges)
  parts$untested <- as_frame(parts$untested)
  parts$left_out <- unlist(parts$left_out)
  parts$moved <- lapply(parts$moved, as.character)
  structure(parts, class = "dagsdr_graph")
}

# A pandas table, which arrives as the type and the values of each column.
as_frame <- function(columns) {
  list2DF(lapply(columns, function(column) {
    if (column$type == "list") {
      return(lapply(column$values, as.character))
    }
    values <- as.vector(unlist(column$values), column$type)
    replace(values, is.nan(values), NA)
  }))
}

json <- function(x) {
  if (!inherits(x, "dagsdr_graph") || is.null(x$json)) {
    stop("x must be a result of discover() or load_graph()", call. = FALSE)
  }
  x$json
}

#' Print a graph, or take its edges or its adjacency matrix
#'
#' @param x A result of [discover()].
#' @param ... Not used.
#' @return `print()` returns `x`, `as.data.frame()` its `edges`, and
#'   `as.matrix()` its `adjacency`.
#' @name dagsdr_graph
#' @export
print.dagsdr_graph <- function(x, ...) {
  writeLines(if (nrow(x$edges)) x$lines else "No edges.")
  invisible(x)
}

#' @rdname dagsdr_graph
#' @export
as.data.frame.dagsdr_graph <- function(x, ...) x$edges

#' @rdname dagsdr_graph
#' @export
as.matrix.dagsdr_graph <- function(x, ...) x$adjacency

#' Save a result, a picture or a report, and load a result
#'
#' A `.json` file is the whole result, and Python and the command read it too.
#'
#' @param x A result of [discover()] or of [check_graph()].
#' @param path Its ending chooses the format: `.json`; a report, `.html`; a
#'   picture, `.pdf`, `.svg` or `.png`; or the edges, `.csv`, `.dot`,
#'   `.graphml`, `.dagitty` or Tetrad's `.txt`. A check is written as a report,
#'   a picture or `.csv`.
#' @param focus For a picture, the columns whose surroundings it shows.
#' @return `save_graph()` returns `path`, and `load_graph()` a `dagsdr_graph`.
#' @examplesIf dagsdr_available()
#' path <- save_graph(discover(trees), tempfile(fileext = ".json"))
#' load_graph(path)
#' @export
save_graph <- function(x, path, focus = NULL) {
  ask("save", kept(x), path.expand(path), focus_names(x, focus))
  invisible(path)
}

#' @rdname save_graph
#' @export
load_graph <- function(path) new_graph(ask("load", path.expand(path)))

# What Python needs to have a graph, or a check of one, again.
kept <- function(x) {
  if (inherits(x, "dagsdr_check")) {
    return(list(state = x$state))
  }
  list(json = json(x), rows = x[["rows"]])
}

focus_names <- function(x, focus) {
  if (is.numeric(focus)) focus <- name_list(focus, x$names, "focus")
  if (!is.null(focus)) as.list(focus)
}
