#' What a change would gain
#'
#' Replays a trace with some times changed. Each call goes on once all that it needed has come, and
#' then takes as long as it did. So the prediction stops at the next bottleneck, and with no change
#' it gives the recorded time.
#'
#' The order of messages stays as recorded. A fix that reorders the program, such as pipelining or
#' dealing out tasks differently, cannot be predicted. A send waits for its receive if the
#' trace shows that sends of its size do. Where it shows nothing, sends of 32 KiB or more wait.
#'
#' If calls whose dependencies are not recorded take over 2% of the run and a tenth of its MPI time,
#' the prediction for any change is `NA`, with a warning.
#'
#' @param x A `prof` of a trace, with all of its ranks.
#' @param network `"ideal"` for one without latency and with unlimited bandwidth, on which an MPI
#'   call takes no time beyond its waiting. File I/O keeps its length.
#' @param balance Routines or paths to spread evenly, with what they call outside MPI. In its k-th
#'   call, each thread that calls one gets the mean of their k-th calls, or where they do not
#'   call it in step, the mean of each iteration. What at most half of the ranks call is shared by
#'   all.
#' @param speedup Named factors, such as `c(solve = 2)`: that routine or path, with what it calls
#'   outside MPI, runs so many times as fast. `Inf` takes it out.
#' @return A data frame with one row: the recorded `Time`, the `Predicted` one and the `Gain`, in
#'   wall-clock seconds from the end of `MPI_Init` to the start of `MPI_Finalize`.
#' @examples
#' x <- read.prof(prof_example("halo-4-otf2"))
#' prof_predict(x, network = "ideal")
#' prof_predict(x, balance = summary(x)$findings$Path[1])
#' @export
prof_predict <- function(x, network = "recorded", balance = NULL, speedup = NULL) {
  x <- as_run(x)
  if (is.null(network)) network <- "recorded"
  check_choice(network, c("recorded", "ideal"))
  check_changes(balance, speedup)
  model <- model_of(x)
  need_wait_evidence(model, "a prediction")
  analysed <- analyse(
    x, model, c("prediction", "rank_times", "coverage"),
    ideal = as.double(network == "ideal"), balance = enc2utf8(unique(as.character(balance))),
    sped_up = enc2utf8(as.character(names(speedup))), speedups = as.double(speedup)
  )
  account <- time_account(x, model, analysed)
  need_run_time(account, model, "a prediction")
  is_guess <- !is.null(account$blind) && (network == "ideal" || length(c(balance, speedup)) > 0)
  predicted <- if (is_guess) NA_real_ else analysed$prediction$Time
  time <- max(account$ranks$Time)
  notes <- rbind(
    remarks(if (length(balance) > 0 && isTRUE(predicted > 1.01 * time) && all(speedup >= 1)) {
      paste(
        "Balancing is predicted to slow the run. The ranks that take the work over may have no",
        "time to spare, or the program would deal out its work in another order than was recorded."
      )
    }),
    remarks(if (is_guess) paste("There is no prediction:", account$blind)),
    wait_remarks(analysed$coverage, x, model), account$remarks
  )
  table <- new_table(Time = time, Predicted = predicted, Gain = time - predicted)
  as_result(table, model, notes)
}

check_changes <- function(balance, speedup) {
  if (!is.null(balance) && !(is.character(balance) && !anyNA(balance))) {
    abort_argument("balance", "the names of routines or paths")
  }
  is_factors <- is.numeric(speedup) && rlang::is_named(speedup) && isTRUE(all(speedup > 0))
  if (!is.null(speedup) && !is_factors) {
    abort_argument("speedup", "positive numbers with the names of routines, as in c(solve = 2)")
  }
  if (anyDuplicated(names(speedup))) abort_argument("speedup", "one number for each routine")
}
