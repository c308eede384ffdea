#' Draw what lies behind an edge
#'
#' For an edge, draws its fitted curve over the partial residuals. For a pair
#' without one, draws the sufficient predictors that separate it.
#'
#' @param x A result of [discover()].
#' @param a,b Two columns.
#' @param lag For a time series, how many steps `a` comes before `b`. By default
#'   it is the lag of their strongest edge.
#' @param main A title, in place of the one that gives the pair's evidence.
#' @param ... Passed to [plot.default()].
#' @return The panels' points and curves, invisibly.
#' @examplesIf dagsdr_available()
#' plot_edge(discover(trees), "Girth", "Volume")
#' @export
plot_edge <- function(x, a, b, lag = NULL, main = NULL, ...) {
  panels <- about_pair("panels", x, a, b, lag, kept(x))
  if (is.null(main)) main <- panels[[1]]$title
  several <- length(panels) > 1
  if (several) {
    old <- graphics::par(
      mfrow = c(1, length(panels)), oma = c(0, 0, 3, 0), mar = c(5, 5, 1, 1)
    )
    on.exit(graphics::par(old))
  }
  for (panel in panels) draw_panel(panel, ...)
  inches <- graphics::par(if (several) "din" else "fin")[1]
  graphics::title(
    wrapped(main, inches),
    outer = several, cex.main = 0.9, font.main = 1
  )
  invisible(panels)
}

# About so many letters of a title or a label fit in an inch.
letters_an_inch <- 11

wrapped <- function(text, inches) {
  if (!is.character(text)) {
    return(text)
  }
  paste(strwrap(text, letters_an_inch * inches), collapse = "\n")
}

draw_panel <- function(panel, ...) {
  ticks <- as.character(panel$ticks)
  inches <- graphics::par("pin")
  settings <- list(
    x = panel$points[1, ], y = panel$points[2, ],
    xlim = panel$limits[1, ], ylim = panel$limits[2, ],
    xlab = wrapped(panel$x_label, inches[1]),
    ylab = wrapped(panel$y_label, inches[2]),
    log = if (panel$log_x) "x" else "", xaxt = if (length(ticks)) "n" else "s",
    pch = 16, cex = 0.6, col = grDevices::adjustcolor(panel$style$dots, 0.5),
    bty = "l"
  )
  settings[...names()] <- list(...)
  do.call(graphics::plot.default, settings)
  at <- panel$curve[1, ]
  fit <- panel$curve[2, ]
  band <- panel$curve[3:4, , drop = FALSE]
  colour <- panel$style$curve
  if (length(ticks)) {
    graphics::axis(1, seq_along(ticks) - 1, ticks)
    graphics::segments(at, band[1, ], at, band[2, ], col = colour, lwd = 2)
    graphics::points(at, fit, pch = 16, col = colour)
  } else if (length(at)) {
    graphics::polygon(
      c(at, rev(at)), c(band[1, ], rev(band[2, ])),
      col = grDevices::adjustcolor(colour, panel$style$opacity), border = NA
    )
    graphics::lines(at, fit, col = colour, lwd = 2.5)
  }
}
