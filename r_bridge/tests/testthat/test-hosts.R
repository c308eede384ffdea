test_that("bnlearn's pc.stable finds the collider", {
  fit <- bnlearn::pc.stable(
    collider(), test = "custom-test", fun = bnlearn_test, alpha = 0.01,
    args = list(seed = 1)
  )
  expect_equal(bnlearn::amat(fit), collider_arrows())
})

test_that("pcalg's searches find the collider", {
  skip_if_not_installed("pcalg")
  run <- function(search, ...) {
    stat <- list(data = collider())
    search(stat, sdrCCCOtest, alpha = 0.01, labels = letters[1:4], ...)
  }
  arrows <- collider_arrows()
  skeleton <- run(pcalg::skeleton)
  expect_equal(methods::as(skeleton@graph, "matrix"), arrows + t(arrows))
  for (method in c("stable", "stable.fast")) {
    fit <- run(pcalg::pc, skel.method = method)
    expect_equal(methods::as(fit@graph, "matrix"), arrows)
  }
  for (search in c(pcalg::fci, pcalg::rfci)) {
    expect_equal((run(search)@amat == 2) + 0, arrows)
  }
})

test_that("kpc's arrows equal those from a fresh tester on every call", {
  skip_if_not_installed("kpcalg")
  set.seed(3)
  a <- runif(300, -2, 2)
  b <- a^2 + runif(300, -1, 1)
  data <- cbind(a, b, c = b + sin(2 * b) + runif(300, -1, 1))
  fresh <- function(x, y, S = NULL, suffStat) {
    given <- if (length(S)) suffStat$data[, S]
    ci_test(suffStat$data[, x], suffStat$data[, y], given)$p.value
  }
  arrows <- function(test, ...) {
    stat <- list(data = data, ...)
    fit <- kpcalg::kpc(stat, test, alpha = 0.05, labels = colnames(data))
    methods::as(fit@graph, "matrix")
  }
  expected <- arrows(fresh)
  # The chain has no collider, so any arrow comes from the swapped residuals.
  expect_true(any(expected != t(expected)))
  expect_equal(arrows(sdrCCCOtest), expected)
  expect_equal(arrows(sdrCCCOtest, cache_path = tempfile()), expected)
})

test_that("bnlearn's p-values are stored, and not computed twice", {
  file <- tempfile()
  search <- function(data) {
    bnlearn::pc.stable(
      data,
      test = "custom-test", fun = bnlearn_test, args = list(cache_path = file)
    )
    readLines(file, warn = FALSE)
  }
  stored <- search(collider())
  expect_gt(length(stored), 6)
  expect_false(anyDuplicated(stored) > 0)
  for (n in 30:31) sdrCCCOtest(1, 2, NULL, list(data = collider(n)))
  expect_identical(search(collider()), stored)
})

# a moves y, c is nearly a but seldom seen, and e is never seen with c.
gappy <- function() {
  set.seed(6)
  a <- rnorm(600)
  data <- data.frame(a, y = 0.4 * a + rnorm(600), c = a + 0.4 * rnorm(600))
  data$e <- rnorm(600)
  data$c[-(1:45)] <- data$e[1:45] <- NA
  data
}

test_that("too few rows give NA, and a search keeps the edge", {
  stat <- list(data = gappy())
  expect_warning(p <- sdrCCCOtest(3, 4, NULL, stat), "'c' and 'e' are seen")
  expect_identical(p, NA_real_)
  expect_gt(sdrCCCOtest(1, 2, 3, stat), 0.01)
  kept <- cbind(c("a", "c"), c("y", "e"))
  fit <- suppressWarnings(bnlearn::pc.stable(
    stat$data,
    test = "custom-test", fun = bnlearn_test, alpha = 0.01, undirected = TRUE
  ))
  expect_equal(bnlearn::amat(fit)[kept], c(1, 1))
  skip_if_not_installed("pcalg")
  run <- function(search, ...) {
    search(stat, sdrCCCOtest, alpha = 0.01, labels = names(stat$data), ...)
  }
  for (method in c("stable", "stable.fast")) {
    fit <- run(pcalg::skeleton, method = method)
    expect_equal(methods::as(fit@graph, "matrix")[kept], c(1, 1))
  }
  for (search in c(pcalg::fci, pcalg::rfci)) {
    expect_true(all(run(search, conservative = TRUE)@amat[kept] > 0))
  }
})

test_that("a level that no permutation reaches is refused", {
  args <- list(procedure = "paper")
  expect_error(
    bnlearn::pc.stable(
      collider(50),
      test = "custom-test", fun = bnlearn_test, alpha = 0.001, args = args
    ),
    "n_permutations"
  )
  skip_if_not_installed("pcalg")
  stat <- c(list(data = collider(50)), args)
  expect_error(pcalg::pc(stat, sdrCCCOtest, 0.001, p = 4), "n_permutations")
})
