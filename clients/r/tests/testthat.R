library(testthat)
library(mixwell)

test_check("mixwell")
