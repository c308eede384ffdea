# A table as Python takes it: a matrix of numbers, the names, and which columns
# are unordered categories. `categorical` marks more, by name or position.
as_columns <- function(data, categorical = NULL) {
  if (!is.matrix(data) && !is.data.frame(data)) {
    stop("data must be a matrix or a data frame", call. = FALSE)
  }
  names <- colnames(data)
  if (is.null(names)) names <- paste0("X", seq_len(ncol(data)))
  columns <- as.data.frame(data, stringsAsFactors = FALSE)
  marked <- seq_along(names) %in% positions(categorical, names, "categorical")
  values <- Map(as_numbers, columns, names, marked)
  unordered <- function(x) is.character(x) || is.factor(x) && !is.ordered(x)
  list(
    values = matrix(as.double(unlist(values, FALSE, FALSE)), nrow(data)),
    names = enc2utf8(names),
    categorical = marked | unname(vapply(columns, unordered, NA))
  )
}

as_numbers <- function(column, name, marked) {
  if (is.list(column) || is.complex(column) || NCOL(column) > 1) {
    stop(
      sprintf("column '%s' must hold numbers, logicals, factors or text", name),
      call. = FALSE
    )
  }
  if (is.character(column)) {
    distinct <- unique(column[!is.na(column)])
    if (!marked) python()$check_text(name, as.list(column[!is.na(column)]))
    column <- match(column, distinct)
  }
  as.double(column)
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

# Options as a Python dict, which an empty list would not become.
as_options <- function(options) {
  if (sum(nzchar(names(options))) < length(options)) {
    stop("every option must have a name", call. = FALSE)
  }
  options$categorical <- NULL
  if (!is.null(options$cache_path)) {
    options$cache_path <- path.expand(options$cache_path)
  }
  stats::setNames(options, as.character(names(options)))
}
