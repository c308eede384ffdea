graph <- discover(collider())
arrows <- list(c("a", "c"), c("b", "c"), c("c", "d"))

test_that("a result answers questions, after saveRDS and save_graph too", {
  file <- tempfile()
  saveRDS(graph, file)
  loaded <- load_graph(save_graph(graph, tempfile(fileext = ".json")))
  expect_equal(loaded$edges, graph$edges)
  for (result in list(readRDS(file), loaded)) {
    expect_identical(adjustment_set(result, "c", "d"), character())
    expect_identical(separating_set(result, "a", 4), "c")
    expect_null(separating_set(result, "a", "c"))
    expect_equal(score(result, arrows)[["shd"]], 0)
  }
})

test_that("an undirected edge prevents adjustment, and to_dag directs it", {
  open <- discover(collider()[c("c", "d")], refine = FALSE)
  expect_error(adjustment_set(open, "c", "d"), "c --- d")
  expect_true(to_dag(open)$edges$directed)
})

test_that("a plot has its names, title, legend, lags and focus", {
  texts <- drawn_texts(plot(graph, main = "My title"))
  expect_contains(texts, c(letters[1:4], "My title"))
  expect_gt(length(texts), 5)
  expect_false("a" %in% drawn_texts(plot(graph, focus = "d")))
  series <- discover(daily(), lags = 2, time = "day")
  expect_match(drawn_texts(plot(series)), "^(lag )?2$", all = FALSE)
  expect_error(plot(graph, focus = "e"), "'e'")
})

test_that("plot_edge draws the curve, or what separates a pair", {
  texts <- drawn_texts(panels <- plot_edge(graph, "a", "c", main = "Bowl"))
  expect_contains(texts, c("a", "Bowl"))
  curve <- panels[[1]]$curve
  expect_gt(cor(curve[1, ]^2, curve[2, ]), 0.9)
  expect_match(drawn_texts(plot_edge(graph, "a", "d")), "given c", all = FALSE)
})

test_that("check_graph passes the true graph, and finds a missing edge", {
  expect_gt(check_graph(collider(), graph)$pvalue, 0.05)
  check <- check_graph(collider(), "dag { a -> c; c -> d; b }")
  expect_lt(check$pvalue, 1e-6)
  expect_setequal(unlist(as.data.frame(check)[1, c("x", "y")]), c("b", "c"))
  expect_setequal(unlist(check$missing), c("b", "c"))
  expect_output(print(check), "missing")
  saveRDS(check, file <- tempfile())
  expect_contains(drawn_texts(plot(readRDS(file))), letters[1:4])
  report <- save_graph(readRDS(file), tempfile(fileext = ".html"))
  expect_match(readLines(report, warn = FALSE), "<svg", all = FALSE)
})

test_that("edges may be a list, a matrix or a data frame", {
  expected <- check_graph(collider(), arrows)$pvalue
  matrix <- do.call(rbind, arrows)
  forms <- list(matrix, as.data.frame(matrix), graph$edges, collider_arrows())
  for (form in forms) {
    expect_equal(check_graph(collider(), form)$pvalue, expected)
  }
})
