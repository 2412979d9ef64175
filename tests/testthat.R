library(testthat)
library(mpiprof)

test_check("mpiprof")
