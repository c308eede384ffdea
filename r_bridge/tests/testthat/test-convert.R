graph <- discover(collider())
open <- discover(collider()[c("c", "d")], refine = FALSE)

test_that("bnlearn takes the graph, and gives it back", {
  expect_equal(bnlearn::amat(bnlearn::as.bn(graph)), collider_arrows())
  expect_equal(nrow(bnlearn::undirected.arcs(to_bnlearn(open))), 2)
  network <- to_bnlearn(graph)
  expect_equal(bnlearn::score(graph, network), score(graph, graph))
  data <- collider()
  expect_equal(score(network, data), bnlearn::score(network, data))
  expect_error(to_bnlearn(discover(data, hidden = TRUE)), "PAG")
})

test_that("igraph takes the graph with its evidence, and its lags", {
  skip_if_not_installed("igraph")
  network <- igraph::as.igraph(graph)
  expect_equal(igraph::E(network)$strength, graph$edges$strength)
  expect_equal(score(graph, network)[["shd"]], 0)
  expect_equal(igraph::ecount(to_igraph(open)), 2)
  series <- to_igraph(discover(daily(), lags = 2, time = "day"))
  expect_true(igraph::are_adjacent(series, "x[t-2]", "y"))
})

test_that("dagitty takes the graph, and gives it back", {
  skip_if_not_installed("dagitty")
  drawn <- dagitty::as.dagitty(graph)
  expect_setequal(dagitty::parents(drawn, "c"), c("a", "b"))
  expect_equal(score(graph, drawn)[["shd"]], 0)
  expect_equal(dagitty::edges(to_dagitty(open))$e, "--")
})

test_that("pcalg's ida runs on the result", {
  skip_if_not_installed("pcalg")
  data <- collider()
  slope <- stats::coef(stats::lm(d ~ a + b + c, data))[["c"]]
  for (form in list(graph, methods::as(graph, "graphNEL"))) {
    for (method in c("local", "global")) {
      expect_equal(pcalg::ida(3, 4, cov(data), form, method), slope)
    }
  }
  expect_length(pcalg::ida(1, 2, cov(data[3:4]), to_graphNEL(open)), 2)
  expect_equal(score(graph, to_graphNEL(graph))[["shd"]], 0)
})
