# a and b cause c, which causes d.
collider <- function(n = 400) {
  set.seed(1)
  data <- data.frame(a = rnorm(n), b = rnorm(n))
  data$c <- data$a^2 + 1.5 * data$b + rnorm(n)
  data$d <- data$c + rnorm(n)
  data
}

collider_arrows <- function() {
  arrows <- matrix(0, 4, 4, dimnames = list(letters[1:4], letters[1:4]))
  arrows[cbind(c("a", "b", "c"), c("c", "c", "d"))] <- 1
  arrows
}

# The texts that some drawing puts on a page.
drawn_texts <- function(drawing) {
  file <- tempfile(fileext = ".pdf")
  grDevices::pdf(file, compress = FALSE, useKerning = FALSE)
  force(drawing)
  grDevices::dev.off()
  lines <- grep(") Tj$", readLines(file), value = TRUE, useBytes = TRUE)
  sub("^[^(]*\\((.*)\\) Tj$", "\\1", lines, useBytes = TRUE)
}

# x moves y two days later.
daily <- function(n = 400) {
  set.seed(2)
  x <- as.vector(stats::arima.sim(list(ar = 0.5), n + 2))
  day <- as.Date("2020-01-01") + seq_len(n)
  data.frame(day, x = x[-(1:2)], y = x[seq_len(n)] + rnorm(n))
}
