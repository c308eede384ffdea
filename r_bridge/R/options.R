# Options as a Python dict, with R's positions replaced by the columns' names.
as_options <- function(options, columns) {
  if (sum(nzchar(names(options))) < length(options)) {
    stop("every option must have a name", call. = FALSE)
  }
  options <- Filter(Negate(is.null), options)
  names <- unlist(columns$names)
  for (what in names(options)) {
    value <- options[[what]]
    options[[what]] <- switch(what,
      categorical = ,
      keep = ,
      context = name_list(value, names, what),
      forbidden = ,
      required = ,
      tiers = name_groups(value, names, what),
      targets = name_targets(value, names),
      time = ,
      groups = column_or_values(value, names, what),
      cache_path = ,
      knowledge = path.expand(value),
      value
    )
  }
  # Without names, an empty list would not become a dict.
  stats::setNames(options, as.character(names(options)))
}

# Groups of columns, given by name or position, as lists of names.
name_groups <- function(groups, names, what) {
  if (is.matrix(groups) || is.data.frame(groups)) {
    groups <- asplit(as.matrix(groups), 1)
  }
  if (!is.list(groups)) {
    stop(what, " must be a list of vectors of columns", call. = FALSE)
  }
  lapply(unname(groups), name_list, names, what)
}

name_targets <- function(targets, names) {
  if (sum(nzchar(names(targets))) < length(targets)) {
    stop(
      "targets must be named by condition, as in list(drug = \"mek\")",
      call. = FALSE
    )
  }
  conditions <- split(unname(as.list(targets)), enc2utf8(names(targets)))
  lapply(conditions, name_list, names, "targets")
}

# `groups` and `time` name a column, or give a value for each row.
column_or_values <- function(value, names, what) {
  if (NROW(value) == 1) one_name(value, names, what) else as_column(value, what)
}
