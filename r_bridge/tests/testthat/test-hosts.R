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
