state <- new.env(parent = emptyenv())

# The Python side, loaded on first use.
python <- function() {
  if (is.null(state$module)) {
    prefer_python_on_path()
    state$module <- tryCatch(
      reticulate::import("dagsdr_plugin.hosts.reticulate"),
      error = function(error) stop(missing_python(error), call. = FALSE)
    )
    reg.finalizer(state, function(state) state$module$stop_workers(), TRUE)
  }
  state$module
}

missing_python <- function(error) {
  paste0(
    "Cannot load the Python package of dagsdr. It is not on PyPI, so install ",
    "it from a clone of the dagsdr repository:\n",
    "  python -m pip install /path/to/the/clone\n",
    "Then restart R and, before the first test, name that Python:\n",
    "  Sys.setenv(RETICULATE_PYTHON = \"/path/to/python\")\n",
    "reticulate said: ", conditionMessage(error)
  )
}

# Unless the user has chosen one, reticulate would build an empty Python of its
# own. The one on PATH is where `pip install` put the package.
prefer_python_on_path <- function() {
  chosen <- Sys.getenv(c("RETICULATE_PYTHON", "RETICULATE_PYTHON_ENV"))
  if (reticulate::py_available() || any(nzchar(chosen))) {
    return(invisible())
  }
  # -P keeps the working folder, which reticulate may not search, off the path.
  arguments <- c("-P", "-c", shQuote("import dagsdr_plugin"))
  for (path in Filter(nzchar, Sys.which(c("python", "python3")))) {
    if (system2(path, arguments, stdout = FALSE, stderr = FALSE) == 0) {
      return(invisible(reticulate::use_python(path, required = FALSE)))
    }
  }
}

# Call a function of the Python side, or the one of that name, and raise its
# warnings and its complaints about the input as R's own.
ask <- function(what, ...) {
  if (is.character(what)) what <- python()[[what]]
  result <- python()$call(what, ...)
  for (message in result$warnings) warning(message, call. = FALSE)
  if (!is.null(result$error)) stop(result$error, call. = FALSE)
  result$value
}

#' Is the Python package there?
#'
#' Loads Python if it is not loaded yet.
#'
#' @return `TRUE` if the functions of this package can run.
#' @examples
#' \donttest{
#' dagsdr_available()
#' }
#' @export
dagsdr_available <- function() {
  !inherits(try(python(), silent = TRUE), "try-error")
}
