test_that("discover finds and prints the graph", {
  graph <- discover(collider(), bootstrap = 2)
  expect_equal(as.matrix(graph), collider_arrows())
  expect_output(print(graph), "a --> c\nb --> c\nc --> d")
  edges <- as.data.frame(graph)
  expect_equal(edges$sign, c("~", "+", "+"))
  expect_true(all(edges$directed & edges$stability > 0 & edges$n == 400))
  expect_equal(dimnames(graph$stability), dimnames(collider_arrows()))
})

test_that("the method, knowledge and refinement reach the search", {
  pair <- collider()[c("a", "c")]
  expect_equal(discover(pair)$edges$basis, "noise model")
  expect_output(print(discover(pair, method = "pc")), "a --- c")
  expect_output(print(discover(pair, refine = FALSE)), "a --- c")
  expect_output(print(discover(pair, tiers = list("c", "a"))), "c --> a")
  expect_output(print(discover(pair, required = list(2:1))), "c --> a")
  file <- tempfile()
  writeLines(c("/knowledge", "addtemporal", "1 c", "2 a"), file)
  expect_output(print(discover(pair, knowledge = file)), "c --> a")
  none <- discover(pair, forbidden = rbind(c("a", "c"), c("c", "a")))
  expect_output(print(none), "No edges")
  expect_identical(none$edges$source, character())
})

test_that("hidden causes give a PAG", {
  graph <- discover(collider(), hidden = TRUE, refine = FALSE)
  expect_output(print(graph), "a o-> c\nb o-> c\nc --> d")
  expect_equal(graph$marks[cbind(c("a", "c"), c("c", "a"))], c(2, 1))
})

test_that("a context keeps the names of its conditions", {
  data <- collider()[c("b", "d")]
  data$arm <- rep(c("control", "drug"), each = 200)
  data$d <- data$d + 3 * (data$arm == "drug")
  graph <- discover(data, context = "arm", targets = list(drug = "d"))
  expect_equal(graph$moved$drug, "d")
  data$arm <- rep(1:2, each = 200) + 0
  graph <- discover(data, context = 3, targets = c("2" = "d"))
  expect_equal(graph$moved[["2"]], "d")
  expect_error(discover(data, context = 3, targets = list("d")), "named")
})

test_that("dates and times order a series, whatever the order of the rows", {
  data <- daily()
  expect_error(discover(data), "lags")
  shuffled <- data[sample(400), ]
  for (type in c(identity, as.POSIXct, as.POSIXlt)) {
    shuffled$day <- type(shuffled$day)
    edges <- discover(shuffled, lags = 2, time = "day")$edges
    links <- paste(edges$source, edges$target, edges$lag)
    expect_setequal(links, c("x x 1", "x y 2"))
  }
})

test_that("groups are a column or a vector", {
  set.seed(5)
  person <- rep(1:40, each = 15)
  data <- as.data.frame(matrix(rnorm(240), 40)[person, ] + rnorm(3600) / 2)
  expect_gt(nrow(discover(data, lags = 0)$edges), 3)
  expect_lte(nrow(discover(data, groups = person)$edges), 1)
  expect_lte(nrow(discover(cbind(data, person), groups = "person")$edges), 1)
})

test_that("a constant column is named and left out", {
  expect_warning(graph <- discover(cbind(collider(), k = 1)), "'k' is constant")
  expect_equal(graph$left_out, c(k = "constant"))
})

test_that("a mistake is an R error in plain words", {
  expect_error(discover(collider(), alpha = 2), "^alpha must be")
  expect_error(discover(collider(), context = "e"), "no column 'e'")
})
