# A table as Python takes it: a matrix of numbers, the names, and what the
# numbers of each column stand for.
as_columns <- function(data) {
  if (!is.matrix(data) && !is.data.frame(data)) {
    stop("data must be a matrix or a data frame", call. = FALSE)
  }
  names <- colnames(data)
  if (is.null(names)) names <- paste0("X", seq_len(ncol(data)))
  columns <- if (is.matrix(data)) asplit(unclass(data), 2) else as.list(data)
  columns <- unname(Map(as_column, columns, names))
  values <- unlist(lapply(columns, `[[`, "values"), FALSE, FALSE)
  list(
    values = matrix(as.double(values), nrow(data), length(names)),
    names = as.list(enc2utf8(names)),
    kinds = lapply(columns, `[[`, "kind"),
    levels = lapply(columns, `[[`, "levels"),
    index = if (inherits(data, "zoo")) as_column(stats::time(data), "index")
  )
}

as_column <- function(column, name) {
  if (inherits(column, c("Date", "POSIXt"))) {
    kind <- if (inherits(column, "Date")) "date" else "time"
    return(list(kind = kind, values = as.double(column)))
  }
  if (is.list(column) || is.complex(column) || NCOL(column) > 1) {
    stop(
      sprintf("column '%s' must hold numbers, dates, factors or text", name),
      call. = FALSE
    )
  }
  if (is.factor(column) || is.character(column)) {
    levels <- if (is.factor(column)) levels(column) else unique(c(column))
    levels <- levels[!is.na(levels)]
    kind <- if (is.ordered(column)) "ordered" else "factor"
    return(list(
      kind = if (is.factor(column)) kind else "text",
      values = as.double(match(column, levels)),
      levels = as.list(enc2utf8(levels))
    ))
  }
  kind <- if (is.logical(column)) "logical" else "number"
  list(kind = kind, values = as.double(column))
}

positions <- function(columns, names, what) {
  if (is.logical(columns) && length(columns) == length(names)) {
    return(which(columns))
  }
  found <- match(columns, if (is.numeric(columns)) seq_along(names) else names)
  if (anyNA(found)) {
    wrong <- columns[is.na(found)][1]
    stop(sprintf("%s: there is no column '%s'", what, wrong), call. = FALSE)
  }
  found
}

# Columns given by name or position, as a list of names.
name_list <- function(columns, names, what) {
  as.list(names[positions(unlist(columns), names, what)])
}

# One column, given by name or position, as its name.
one_name <- function(column, names, what) {
  if (length(column) != 1) stop(what, " must be one column", call. = FALSE)
  name_list(column, names, what)[[1]]
}
