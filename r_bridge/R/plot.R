#' Draw a graph, or a check of one
#'
#' The picture is Python's, in base graphics: causes come before their effects,
#' width shows strength, and the legend explains every style. It is scaled to
#' the device, so a large graph needs a large device, or `focus`.
#'
#' @param x A result of [discover()] or of [check_graph()].
#' @param focus Columns. Only they and their neighbours are drawn.
#' @param main A title.
#' @param ... Passed to [title()], such as `sub` and `cex.main`.
#' @return `x`, invisibly.
#' @examplesIf dagsdr_available()
#' plot(discover(mtcars[c("mpg", "wt", "hp", "qsec")]), main = "Cars")
#' @export
plot.dagsdr_graph <- function(x, focus = NULL, main = NULL, ...) {
  draw_scene(ask("scene", kept(x), focus_names(x, focus)), main, ...)
  invisible(x)
}

#' @rdname plot.dagsdr_graph
#' @export
plot.dagsdr_check <- plot.dagsdr_graph

# A small graph is enlarged by no more than this, or its text would look odd.
largest_scale <- 1.3
# R's line widths are in 1/96 inch, and a scene's in points.
widths_a_point <- 96 / 72

# A scene is bands, lines, shapes and texts, in inches with y downwards.
draw_scene <- function(scene, main, sub = NULL, ...) {
  margins <- c(if (!is.null(sub)) 2 else 0, 0, if (!is.null(main)) 3 else 0, 0)
  old <- graphics::par(mar = margins, xpd = NA)
  on.exit(graphics::par(old))
  graphics::plot.new()
  size <- c(scene$width, scene$height)
  scale <- min(graphics::par("pin") / size, largest_scale)
  half <- graphics::par("pin") / scale / 2
  graphics::plot.window(
    size[1] / 2 + c(-1, 1) * half[1], size[2] / 2 + c(1, -1) * half[2],
    xaxs = "i", yaxs = "i"
  )
  draw_shapes(scene$bands, scale)
  for (line in scene$lines) {
    graphics::lines(
      line$points,
      col = line$colour, lty = line$dash,
      lwd = line$width * widths_a_point * scale
    )
  }
  draw_shapes(scene$shapes, scale)
  points <- graphics::par("ps") * graphics::par("cex")
  for (text in scene$texts) {
    graphics::text(
      text$x, text$y, text$text,
      col = text$colour, cex = text$size * scale / points,
      adj = c(if (text$align == "left") 0 else 0.5, 0.5)
    )
  }
  graphics::title(main = main, ...)
  graphics::title(sub = sub, line = 0.5, ...)
}

draw_shapes <- function(shapes, scale) {
  for (shape in shapes) {
    colours <- c(shape$fill, shape$outline)
    colours[colours == "none"] <- NA
    graphics::polygon(
      shape$points,
      col = colours[1], border = colours[2], lwd = scale
    )
  }
}
