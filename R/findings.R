# Turns the findings that Rust has decided into sentences and a table. See core/src/diagnosis.
#
# Each rule has one function in `rule_texts()`. It takes a finding `f` as finding_facts() gives it,
# and returns:
#
#   headline    a clause that says what is wrong, with no full stop
#   details     further sentences
#   assumption  the start of the sentence about the gain, if a replay can give one
#   advice      sentences that say what to do
#   where       the column `Where`, if it is not the ranks

rule_texts <- function() {
  list(
    `slow ranks` = word_slow_ranks, `serial work` = word_serial_work, `slow host` = word_slow_host,
    `slow role` = word_slow_role, `moving imbalance` = word_moving_imbalance,
    `busiest rank` = word_busiest_rank, delays = word_delays, slowdown = word_slowdown,
    serialisation = word_serialisation, `uneven threads` = word_uneven_threads,
    `serial region` = word_serial_region, `thread overhead` = word_thread_overhead,
    `thread losses` = word_thread_losses, `file I/O` = word_file_io, profiler = word_profiler,
    instrumentation = word_instrumentation, device = word_device, `slow init` = word_slow_init,
    stalls = word_stalls, `small messages` = word_small_messages,
    `message volume` = word_message_volume, `slow network` = word_slow_network,
    `collective transfer` = word_collective_transfer, hub = word_hub, polling = word_polling,
    waiting = word_waiting, `waiting outside` = word_waiting_outside, absence = word_absence,
    unsplit = word_unsplit, `unfinished call` = word_unfinished, deadlock = word_deadlock,
    `awaited rank` = word_awaited_rank, `shared cores` = word_shared_cores,
    `slow cores` = word_slow_cores, `clock offsets` = word_clock_offsets, blocked = word_blocked,
    disturbance = word_disturbance
  )
}

hang_rules <- c("unfinished call", "deadlock", "awaited rank")
# These rules name a symptom or a limit of the file, and no cause.
causeless_rules <- c("unsplit", "waiting", "waiting outside", "device", "slow init", "blocked")

# The columns of one row of `findings`, with its rows of the other tables and the `run`.
finding_facts <- function(row, run) {
  analysed <- run$analysed
  own <- function(table) take_rows(analysed[[table]], analysed[[table]]$Finding == row)
  place_rows <- which(analysed$finding_places$Finding == row)
  c(take_rows(analysed$findings, row), list(
    ranks = own("finding_ranks")$Rank, threads = own("finding_threads")$Thread,
    places = own("finding_places"), symptoms = own("symptoms"), run = run,
    place_ranks = lapply(place_rows, function(place) {
      analysed$place_ranks$Rank[analysed$place_ranks$Place == place]
    })
  ))
}

word_finding <- function(row, run) {
  f <- finding_facts(row, run)
  text <- rule_texts()[[f$Rule]](f)
  starts_with_name <- nrow(f$places) > 0 && !f$places$Is.Gap[1] &&
    startsWith(text$headline, name_place(take_rows(f$places, 1)))
  headline <- if (starts_with_name) text$headline else capitalise(text$headline)
  text$message <- paste(c(paste0(headline, "."), text$details, core_doubt(f)), collapse = " ")
  text$advice <- paste(c(gain_sentences(f, text$assumption), text$advice), collapse = " ")
  c(text, list(row = f))
}

gain_sentences <- function(f, assumption) {
  if (is.na(f$Gain)) {
    return(NULL)
  }
  is_wide <- isTRUE(f$Gain.High - f$Gain.Low > f$Gain / 5)
  range <- paste0(" (", format_seconds(f$Gain.Low), " to ", format_seconds(f$Gain.High), ")")
  if (f$Hidden) {
    return(paste0(
      "This is hidden until the findings above are fixed. ", assumption, " the run would then be ",
      format_seconds(f$Gain), if (is_wide) range, " shorter still."
    ))
  }
  c(
    paste0(
      assumption, " the run would be ", format_seconds(f$Gain), if (is_wide) range, " shorter."
    ),
    if (isTRUE(f$Spread.Gain >= f$Gain / 100)) {
      paste0("Spread evenly over the ranks, it would gain ", format_seconds(f$Spread.Gain), ".")
    }
  )
}

finding_table <- function(texts) {
  column <- function(type, value) vapply(texts, function(text) c(value(text), type)[[1]], type)
  field <- function(type, name) column(type, function(text) text$row[[name]])
  gain <- function(name) column(NA_real_, function(text) if (!text$row$Hidden) text$row[[name]])
  blamed <- function(text) if (!anyNA(text$row$ranks)) text$row$ranks
  # The account does not have the time in which a rank was not running.
  accounted <- function(text) {
    text$row$Time - if (text$row$Kind == "late start or early finish") 0 else text$row$Absence
  }
  where <- function(text) c(text$where, name_ranks(text$row$ranks))
  new_table(
    Kind = field(NA_character_, "Kind"), Time = column(NA_real_, accounted),
    Where = column(NA_character_, where),
    Message = column(NA_character_, function(text) text$message),
    Advice = column(NA_character_, function(text) text$advice),
    Routine = column(NA_character_, function(text) text$row$places$Routine),
    Path = column(NA_character_, function(text) text$row$places$Path),
    Rank = column(NA_integer_, function(text) if (length(blamed(text)) <= 2) blamed(text)),
    Iteration = field(NA_integer_, "First"), Gain = gain("Gain"),
    Start = field(NA_real_, "Start"), End = field(NA_real_, "End"),
    State = field(NA_integer_, "State"),
    Ranks = column(NA_character_, function(text) list_ranks(blamed(text))),
    Host = field(NA_character_, "Host"), Phase = field(NA_character_, "Phase"),
    Pattern = field(NA_character_, "Pattern"), Fix = field(NA_character_, "Fix"),
    Gain.Low = gain("Gain.Low"), Gain.High = gain("Gain.High")
  )
}
