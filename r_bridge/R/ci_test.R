#' One conditional-independence test
#'
#' Tests whether `x` and `y` are independent given `z`, on the complete rows.
#'
#' @param x,y,z Vectors, factors, matrices or data frames with the same number
#'   of rows. `z` may be left out.
#' @param ... The options of [sdrCCCOtest()].
#' @return An `htest`. Its `parameter` holds the rows used and the numbers of
#'   sufficient predictors, and `sufficient_predictors` their values.
#' @examplesIf dagsdr_available()
#' ci_test(mtcars$mpg, mtcars$disp, mtcars$wt)
#' @export
ci_test <- function(x, y, z = NULL, ...) {
  label <- paste(deparse1(substitute(x)), "and", deparse1(substitute(y)))
  if (!is.null(z)) label <- paste(label, "given", deparse1(substitute(z)))
  parts <- Filter(Negate(is.null), list(x = x, y = y, z = z))
  rows <- vapply(parts, NROW, 1)
  if (any(rows != rows[1])) {
    counts <- paste(names(rows), "has", rows, collapse = ", ")
    stop("unequal lengths: ", counts, " rows", call. = FALSE)
  }
  options <- list(...)
  data <- do.call(data.frame, c(parts, list(row.names = NULL)))
  result <- unwrap(python()$single_test(
    as_columns(data, options$categorical), c(NCOL(x), NCOL(y)),
    as_options(options)
  ))
  dims <- vapply(result$predictors, ncol, 1L)
  structure(
    list(
      statistic = c(T = result$statistic),
      parameter = c(n = result$n, dim_x = dims[1], dim_y = dims[2]),
      p.value = result$pvalue,
      method = sprintf("GSIR and CCCO test (%s procedure)", result$procedure),
      data.name = label,
      sufficient_predictors = stats::setNames(result$predictors, c("x", "y"))
    ),
    class = "htest"
  )
}
