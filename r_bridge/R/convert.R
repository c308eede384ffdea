#' Hand a graph to another package
#'
#' `to_graphNEL()` is for pcalg, `to_bnlearn()` for bnlearn, `to_igraph()` for
#' igraph and `to_dagitty()` for dagitty. Those packages' own converters work
#' too: `as(x, "graphNEL")`, `as.bn()`, `as.igraph()` and `as.dagitty()`.
#'
#' Except in dagitty, an undirected edge is two opposite arcs, and an earlier
#' value of a time series is a node such as `rain[t-2]`. igraph keeps the
#' columns of `edges` as attributes. Only igraph and dagitty can hold a PAG.
#'
#' @param x A result of [discover()].
#' @return The other package's graph. Its nodes are the columns in their order.
#' @examplesIf dagsdr_available() && requireNamespace("pcalg", quietly = TRUE)
#' graph <- discover(trees)
#' pcalg::ida(1, 3, cov(trees), to_graphNEL(graph), type = "pdag")
#' @export
to_graphNEL <- function(x) {
  arcs <- arc_matrix(x, "graphNEL")
  methods::as(graph::graphAM(arcs, edgemode = "directed"), "graphNEL")
}

#' @rdname to_graphNEL
#' @export
to_bnlearn <- function(x) {
  arcs <- arc_matrix(x, "bnlearn")
  network <- bnlearn::empty.graph(colnames(arcs))
  bnlearn::amat(network, check.cycles = FALSE) <- arcs
  network
}

#' @rdname to_graphNEL
#' @export
to_igraph <- function(x) {
  arcs <- arc_table(x)
  igraph::graph_from_data_frame(arcs, vertices = union(x$names, arcs$source))
}

#' @rdname to_graphNEL
#' @export
to_dagitty <- function(x) dagitty::dagitty(ask("to_dagitty", json(x)))

# The edges, with a second row the other way for each that has no direction.
arc_table <- function(x) {
  json(x)
  edges <- x$edges
  lagged <- which(edges[["lag"]] > 0)
  edges$source[lagged] <- sprintf(
    "%s[t-%d]", edges$source[lagged], edges[["lag"]][lagged]
  )
  back <- edges[edges$mark %in% c("---", "<->", "o-o"), ]
  back[c("source", "target")] <- back[c("target", "source")]
  rbind(edges, back)
}

arc_matrix <- function(x, host) {
  arcs <- arc_table(x)
  if (x$hidden) {
    stop(
      host, " cannot hold a PAG. Use x$marks, which is coded as pcalg's ",
      "amat.pag, or to_dagitty()",
      call. = FALSE
    )
  }
  nodes <- union(x$names, arcs$source)
  matrix <- matrix(0, length(nodes), length(nodes), FALSE, list(nodes, nodes))
  matrix[cbind(arcs$source, arcs$target)] <- 1
  matrix
}

# Teach the other packages' converters about a graph, whenever they are loaded.
.onLoad <- function(libname, pkgname) {
  convert <- function(generic, to, package) {
    method <- function(x, ...) to(x)
    registerS3method(generic, "dagsdr_graph", method, asNamespace(package))
  }
  # S4 keeps its tables in an environment, which must not be a sealed one.
  tables <- new.env()
  methods::setPackageName(pkgname, tables)
  methods::setOldClass("dagsdr_graph", where = tables)
  when_loaded("bnlearn", function(...) {
    convert("as.bn", to_bnlearn, "bnlearn")
    convert("as.igraph", to_igraph, "bnlearn")
    convert("as.graphNEL", to_graphNEL, "bnlearn")
    if (methods::is(bnlearn::score, "genericFunction")) {
      method <- function(x, ...) score(x, ...)
      methods::setMethod(bnlearn::score, "dagsdr_graph", method, tables)
    }
  })
  when_loaded("igraph", function(...) convert("as.igraph", to_igraph, "igraph"))
  when_loaded("dagitty", function(...) {
    convert("as.dagitty", to_dagitty, "dagitty")
  })
  when_loaded("graph", function(...) {
    method <- function(from) to_graphNEL(from)
    methods::setAs("dagsdr_graph", "graphNEL", method, where = tables)
    # pcalg's ida asks for this, and for as.matrix().
    count <- function(object) length(object$names)
    methods::setMethod(graph::numNodes, "dagsdr_graph", count, tables)
  })
}

when_loaded <- function(package, action) {
  setHook(packageEvent(package, "onLoad"), action)
  if (isNamespaceLoaded(package)) action()
}
