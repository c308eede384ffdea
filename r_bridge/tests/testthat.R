library(testthat)
library(dagsdr)

test_check("dagsdr")
