#!/bin/sh
# Prints the linker's flags for src/Makevars. They export R's entry alone, and drop the code that
# it does not reach, the debugging data (-S) and the local symbols (-x), which together would pass
# the size that R CMD check allows. To profile with perf, take out -x.
case $(uname -s) in
  Darwin) echo -Wl,-exported_symbol,_R_init_mpiprof -Wl,-dead_strip -Wl,-S,-x ;;
  Linux) echo -Wl,--exclude-libs,ALL -Wl,--gc-sections -Wl,-S,-x -lpthread -ldl -lm ;;
esac
