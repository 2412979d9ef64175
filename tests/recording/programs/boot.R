# From step 21 on, rank 1 fits the argument's times as many models.
factor <- as.integer(commandArgs(TRUE)[1])
rank <- Rmpi::mpi.comm.rank(0)

resample <- function(rows) {
  for (i in 1:40) drawn <- sample(rows, replace = TRUE)
  drawn
}

fit_model <- function(rows, times) {
  sum(sapply(seq_len(times), function(i) coef(lm(dist ~ speed, cars[rows %% 50 + 1, ]))[[2]]))
}

for (step in 1:60) {
  slope <- fit_model(resample(1:2000), if (rank == 1 && step > 20) 4 * factor else 4)
  total <- Rmpi::mpi.allreduce(slope, type = 2, comm = 0)
}
invisible(Rmpi::mpi.finalize())
