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
