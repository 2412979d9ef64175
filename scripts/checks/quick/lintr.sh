# lintr on all R code
uses_package=yes

needs() { need_r_packages lintr testthat; }

run() { Rscript scripts/lib/lint.R; }
