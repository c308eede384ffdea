test_that("discover finds, prints and plots the graph", {
  graph <- discover(collider(), bootstrap = 2)
  expect_equal(graph$adjacency, collider_arrows())
  expect_output(print(graph), "a --> c\nb --> c\nc --> d")
  expect_true(all(graph$edges$stability > 0))
  file <- tempfile(fileext = ".pdf")
  grDevices::pdf(file, compress = FALSE)
  plot(graph)
  grDevices::dev.off()
  expect_match(readLines(file), "(d) Tj", fixed = TRUE, all = FALSE,
               useBytes = TRUE)
})

test_that("knowledge and refinement reach the search", {
  pair <- collider()[c("a", "c")]
  expect_output(print(discover(pair)), "a --- c")
  expect_output(print(discover(pair, tiers = list("c", "a"))), "c --> a")
  expect_output(print(discover(pair, required = list(2:1))), "c --> a")
  expect_equal(discover(pair, refine = TRUE)$edges$basis, "noise model")
  both <- rbind(c("a", "c"), c("c", "a"))
  expect_output(print(discover(pair, forbidden = both)), "No edges")
})

test_that("a constant column is named and left out", {
  expect_warning(graph <- discover(cbind(collider(), k = 1)), "'k' is constant")
  expect_equal(graph$left_out, c(k = "constant"))
})
