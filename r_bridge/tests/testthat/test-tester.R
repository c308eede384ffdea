test_that("the test separates what it should, with or without S", {
  stat <- list(data = collider())
  expect_lt(sdrCCCOtest(1, 4, suffStat = stat), 1e-6)
  expect_gt(sdrCCCOtest(1, 4, 3, stat), 0.01)
  expect_identical(
    sdrCCCOtest(1L, 4L, integer(0), stat), sdrCCCOtest(4, 1, NULL, stat)
  )
})

test_that("a matrix, a data frame and a tibble agree", {
  data <- collider()
  expected <- sdrCCCOtest(1, 4, 2:3, list(data = data))
  for (other in list(as.matrix(data), tibble::as_tibble(data))) {
    expect_identical(sdrCCCOtest(1, 4, 2:3, list(data = other)), expected)
  }
})

test_that("factors, logicals and NA are read", {
  set.seed(2)
  group <- sample(3, 300, TRUE)
  data <- data.frame(
    x = (group == 2) * 2 + rnorm(300), y = (group == 2) * 2 + rnorm(300) > 1,
    group = factor(letters[group])
  )
  data$y[1:10] <- NA
  data$group[11:20] <- NA
  expect_lt(sdrCCCOtest(1, 2, NULL, list(data = data)), 1e-6)
  p <- sdrCCCOtest(1, 2, 3, list(data = data))
  expect_no_warning(ci_test(data$x, data$y))
  expect_gt(p, 0.01)
  expect_equal(sdrCCCOtest(1, 2, 3, list(data = data[-(1:20), ])), p)
  coded <- list(data = data.matrix(data), categorical = "group")
  expect_equal(sdrCCCOtest(1, 2, 3, coded), p)
  data$group <- as.character(data$group)
  expect_equal(sdrCCCOtest(1, 2, 3, list(data = data)), p)
})

test_that("a change of one cell, or of an option, is noticed", {
  stat <- list(data = as.matrix(collider()))
  before <- sdrCCCOtest(1, 2, NULL, stat)
  stat$data[200, 1] <- 9
  expect_false(sdrCCCOtest(1, 2, NULL, stat) == before)
  stat <- c(stat, procedure = "paper", n_permutations = 9)
  expect_equal(sdrCCCOtest(3, 4, NULL, stat), 0.1)
})

test_that("suffStat survives saveRDS after use", {
  stat <- list(data = collider(100), procedure = "paper", dim = 1, seed = 3)
  expected <- sdrCCCOtest(1, 4, 3, stat)
  file <- tempfile()
  saveRDS(stat, file)
  code <- "cat(dagsdr::sdrCCCOtest(1, 4, 3, readRDS(commandArgs(TRUE))))"
  rscript <- file.path(R.home("bin"), "Rscript")
  found <- system2(rscript, shQuote(c("-e", code, file)), stdout = TRUE)
  expect_equal(as.numeric(found), expected)
})

test_that("mistakes are named", {
  data <- collider(50)
  expect_error(sdrCCCOtest(1, 9, NULL, list(data = data)), "no column '9'")
  expect_error(sdrCCCOtest(1, 2, 2, list(data = data)), "'b' is in more")
  expect_error(sdrCCCOtest(1, 2, NULL, list(C = 1)), "list\\(data = X\\)")
  expect_error(sdrCCCOtest(1, 2, NULL, list(data = data, sed = 1)), "'seed'")
  expect_warning(
    sdrCCCOtest(1, 2, NULL, list(data = cbind(data, e = 2 * data$a))), "copies"
  )
  data$b <- c("oops", data$b[-1])
  expect_error(sdrCCCOtest(1, 2, NULL, list(data = data)), "'b'.*oops")
})

test_that("a test has a strength and a status", {
  data <- collider()
  result <- ci_test(data$c, data$d)
  expect_equal(result$strength, cor(data$c, data$d), tolerance = 0.05)
  expect_equal(result$status, "tested")
  fixed <- ci_test(2 * data$c + data$a, data$d, data[-4])
  expect_equal(fixed$status, "determined")
})

test_that("groups and categories reach a single test", {
  set.seed(4)
  person <- rep(1:60, each = 10)
  x <- rnorm(60)[person] + rnorm(600)
  y <- rnorm(60)[person] + rnorm(600)
  grouped <- ci_test(x, y, groups = paste("no.", person))$p.value
  expect_false(grouped == ci_test(x, y)$p.value)
  stat <- list(data = cbind(x, y), groups = person)
  expect_equal(sdrCCCOtest(1, 2, NULL, stat), grouped)
  expected <- ci_test(x, y, factor(person))$p.value
  for (marked in list("z", 3)) {
    expect_equal(ci_test(x, y, person, categorical = marked)$p.value, expected)
  }
})

test_that("a single test is an htest", {
  data <- collider()
  result <- ci_test(data$a, data$d, data[c("b", "c")])
  expect_s3_class(result, "htest")
  expect_equal(result$p.value, sdrCCCOtest(1, 4, 2:3, list(data = data)))
  expect_equal(result$parameter[["n"]], 400)
  expect_output(print(result), "data\\$a and data\\$d given")
  expect_lt(ci_test(data[1:2], data$d)$p.value, 1e-6)
  expect_error(ci_test(1:20, 1:40), "unequal lengths")
})

test_that("a cache that release 0.1 wrote for dates and grades still opens", {
  k <- 1:40
  data <- data.frame(a = k %% 7, grade = ordered(k %% 3))
  data$day <- as.Date("2020-01-01") + k^2
  stored <- readLines(test_path("cache-0.1.jsonl"), warn = FALSE)
  writeLines(stored, file <- tempfile())
  sdrCCCOtest(1, 2, 3, list(data = data, cache_path = file))
  expect_contains(readLines(file, warn = FALSE), stored)
  expect_error(
    sdrCCCOtest(1, 2, 3, list(data = data[-1, ], cache_path = file)),
    "other data"
  )
})
