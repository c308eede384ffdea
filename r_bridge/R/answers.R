#' The columns to adjust for
#'
#' Gives a set that is valid in every graph of the class, for PAGs too. If there
#' is none, the error names the edge that prevents one.
#'
#' @param x A result of [discover()].
#' @param cause,effect Two columns.
#' @param lag For a time series, how many steps the cause comes before the
#'   effect.
#' @return The names of the columns; none if the effect needs no adjustment.
#' @examplesIf dagsdr_available()
#' graph <- discover(trees, tiers = list("Height", "Girth", "Volume"))
#' adjustment_set(graph, "Girth", "Volume")
#' @export
adjustment_set <- function(x, cause, effect, lag = 0) {
  as.character(about_pair("adjustment_set", x, cause, effect, lag))
}

#' The columns that separate two others
#'
#' @param x A result of [discover()].
#' @param a,b Two columns.
#' @param lag For a time series, how many steps `a` comes before `b`.
#' @return The names of the columns, or `NULL` if no set separates the pair.
#' @examplesIf dagsdr_available()
#' separating_set(discover(mtcars[c("mpg", "wt", "drat")]), "mpg", "drat")
#' @export
separating_set <- function(x, a, b, lag = 0) {
  found <- about_pair("separating_set", x, a, b, lag)
  if (!is.null(found)) as.character(found)
}

about_pair <- function(question, x, a, b, lag, result = json(x)) {
  force(result)
  ends <- lapply(list(a, b), one_name, x$names, question)
  if (!is.null(lag) && isTRUE(lag == round(lag))) lag <- as.integer(lag)
  ask(question, result, ends[[1]], ends[[2]], lag)
}

#' One DAG of the class
#'
#' @param x A result of [discover()].
#' @return A `dagsdr_graph` whose edges are all arrows, without their evidence.
#' @examplesIf dagsdr_available()
#' to_dag(discover(trees))
#' @export
to_dag <- function(x) new_graph(ask("to_dag", json(x)))

#' Score a graph against a reference
#'
#' bnlearn has a function of the same name. Whichever package is attached last,
#' `score()` serves the objects of both.
#'
#' @param x A result of [discover()].
#' @param reference A graph in any form that [check_graph()] takes.
#' @param ... For bnlearn's objects, the arguments of `bnlearn::score()`.
#' @return A named vector of scores.
#' @examplesIf dagsdr_available()
#' score(discover(trees), list(c("Girth", "Volume"), c("Height", "Volume")))
#' @export
score <- function(x, reference, ...) {
  if (inherits(x, c("bn", "bn.fit"))) {
    call <- sys.call()
    call[[1]] <- quote(bnlearn::score)
    return(eval(call, parent.frame()))
  }
  unlist(ask("score", json(x), as_drawn(reference)))
}
