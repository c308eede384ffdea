#' One conditional-independence test
#'
#' Tests whether `x` and `y` are independent given `z`, on the complete rows.
#'
#' @param x,y,z Vectors, factors, matrices or data frames with the same number
#'   of rows. `z` may be left out.
#' @param groups Each row's person, school or site, where the rows of one are
#'   not independent.
#' @param categorical Columns of numbers that are unordered categories: names,
#'   positions among the columns of `x`, `y` and `z` side by side, or `"x"`,
#'   `"y"` and `"z"` for a whole argument.
#' @param procedure `"adaptive"` chooses its dimension and has an analytic null.
#'   `"paper"` is the published procedure, with a permutation null.
#' @param dim,n_clusters,n_permutations For `procedure = "paper"`: the number of
#'   sufficient predictors (2), of K-means clusters (n / 10) and of permutations
#'   (199).
#' @param seed Seeds whatever is drawn at random. R's own seed is not used.
#' @param cache_path,memory_mb Not used: a single test keeps nothing. They let
#'   one list of options serve this function and [sdrCCCOtest()].
#' @return An `htest`. `strength`, which is also its `estimate`, is the size of
#'   the dependence from 0 to 1. `status` is `"tested"`, or `"constant"` or
#'   `"determined"` where `x` or `y` had nothing left to test. `parameter` holds
#'   the rows used and the numbers of sufficient predictors, and
#'   `sufficient_predictors` their values.
#' @examplesIf dagsdr_available()
#' ci_test(mtcars$mpg, mtcars$disp, mtcars$wt)
#' @export
ci_test <- function(x, y, z = NULL, groups = NULL, categorical = NULL,
                    procedure = "adaptive", dim = NULL, n_clusters = NULL,
                    n_permutations = NULL, seed = 0, cache_path = NULL,
                    memory_mb = NULL) {
  label <- paste(deparse1(substitute(x)), "and", deparse1(substitute(y)))
  if (!is.null(z)) label <- paste(label, "given", deparse1(substitute(z)))
  options <- arguments("x", "y", "z", "cache_path", "memory_mb")
  parts <- Filter(Negate(is.null), list(x = x, y = y, z = z))
  rows <- vapply(c(parts, if (!is.null(groups)) list(groups = groups)), NROW, 1)
  if (any(rows != rows[1])) {
    counts <- paste(names(rows), "has", rows, collapse = ", ")
    stop("unequal lengths: ", counts, " rows", call. = FALSE)
  }
  frames <- Map(named_frame, parts, names(parts))
  roles <- rep(names(parts), lengths(frames))
  data <- list2DF(do.call(c, unname(frames)))
  if (is.character(categorical)) {
    whole <- setdiff(intersect(categorical, roles), names(data))
    categorical <- c(setdiff(categorical, whole), names(data)[roles %in% whole])
  }
  names(data) <- make.unique(names(data))
  options$categorical <- categorical
  columns <- as_columns(data)
  result <- ask("test", columns, as.list(roles), as_options(options, columns))
  as_htest(result, label)
}

# An argument as a list of columns. Those without a name take the argument's.
named_frame <- function(part, role) {
  if (is.null(dim(part))) {
    return(stats::setNames(list(part), role))
  }
  columns <- as.list(as.data.frame(part))
  if (is.null(colnames(part))) {
    names(columns) <- sprintf("%s[%d]", role, seq_along(columns))
  }
  columns
}

as_htest <- function(result, label) {
  dims <- vapply(result$predictors, ncol, 1L)
  method <- sprintf("GSIR and CCCO test (%s procedure)", result$procedure)
  if (result$status != "tested") {
    method <- sprintf("%s: x or y is %s", method, result$status)
  }
  structure(
    list(
      statistic = c(T = result$statistic),
      parameter = c(n = result$n, dim_x = dims[1], dim_y = dims[2]),
      p.value = result$pvalue,
      estimate = c(strength = result$strength),
      strength = result$strength,
      status = result$status,
      method = method,
      data.name = label,
      sufficient_predictors = stats::setNames(result$predictors, c("x", "y"))
    ),
    class = "htest"
  )
}
