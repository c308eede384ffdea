#' @rdname discover
#' @export
plot.dagsdr_graph <- function(x, ...) {
  at <- x$layout$centres
  half <- x$layout$sizes / 2
  old <- graphics::par(mar = c(2, 0.5, 0.5, 0.5), xpd = NA)
  on.exit(graphics::par(old))
  graphics::plot.new()
  graphics::plot.window(
    c(0, max(at[, 1] + half[, 1], 3)), c(max(at[, 2] + half[, 2]), 0),
    asp = 1
  )
  styles <- as.data.frame(x$layout$styles)
  for (k in seq_len(nrow(x$edges))) {
    style <- styles[styles$basis == x$edges$basis[k], ]
    ends <- x$layout$segments[k, ]
    graphics::arrows(
      ends[1], ends[2], ends[3], ends[4],
      length = 0.09 * x$edges$directed[k], angle = 20,
      col = style$colour, lty = style$line, lwd = 1.4
    )
  }
  graphics::rect(
    at[, 1] - half[, 1], at[, 2] - half[, 2],
    at[, 1] + half[, 1], at[, 2] + half[, 2],
    col = "#eef3f8", border = "#7d93a8"
  )
  labels <- x$layout$labels
  size <- min(1.8 * half[, 1] / graphics::strwidth(labels), 1.2)
  graphics::text(at, labels = labels, cex = size)
  styles <- styles[styles$basis %in% x$edges$basis, ]
  if (nrow(styles)) {
    graphics::legend(
      mean(graphics::par("usr")[1:2]), graphics::par("usr")[3], styles$legend,
      col = styles$colour, lty = styles$line,
      xjust = 0.5, horiz = TRUE, bty = "n", cex = 0.7
    )
  }
  invisible(x)
}
