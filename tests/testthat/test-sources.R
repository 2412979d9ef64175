report <- prof_example("halo-4.mpiP")
compressors <- list(gzip = gzfile, bzip2 = bzfile, xz = xzfile)
single_files <- paste0("halo-4.", c("mpiP", "fpmpi", "clog", "clog2", "slog"))

test_that("compression is told by content", {
  for (name in single_files) {
    bytes <- bytes_of(prof_example(name))
    for (compressor in compressors) {
      x <- quietly(read_copy(packed(bytes, compressor), "plain.txt"))
      expect_same_run(x, quietly(read_copy(bytes, "packed.gz")), label = name)
    }
  }
})

test_that("joined and doubly compressed archives are read whole", {
  bytes <- bytes_of(report)
  for (compressor in compressors) {
    joined <- c(packed(bytes[1:3000], compressor), packed(bytes[-(1:3000)], compressor))
    expect_same_run(expect_silent(read_copy(joined)), read.prof(report))
    expect_same_run(read_copy(packed(packed(bytes, compressor), gzfile)), read.prof(report))
  }
})

test_that("a broken archive is reported as that", {
  for (compressor in compressors) {
    archive <- packed(bytes_of(report), compressor)
    expect_error(read_copy(head(archive, 20)), "cut short", class = "mpiprof_error_archive")
    # The checksum is all that shows some damage.
    at <- length(archive) %/% 2
    flipped <- replace(archive, at, xor(archive[at], as.raw(1)))
    expect_error(read_copy(flipped), "corrupt", class = "mpiprof_error_archive")
    x <- expect_problem(read_copy(head(archive, -4)), "broken archive")
    expect_same_run(x, read.prof(report))
  }
})

test_that("a cut gzip archive gives what came before the cut", {
  archive <- packed(bytes_of(report), gzfile)
  x <- expect_problem(read_copy(head(archive, -400)), "broken archive")
  expect_identical(prof_tables(x)$top_time, prof_tables(read.prof(report))$top_time)
})

test_that("connections are read, and stay open only if they were", {
  clean <- read.prof(report)
  before <- getAllConnections()
  expect_same_run(read.prof(file(report)), clean)
  expect_same_run(read.prof(gzfile(local_copy(packed(bytes_of(report), gzfile)))), clean)
  opened <- list(
    file(report, "r"), file(report, "rb"), textConnection(lines_of(report)),
    rawConnection(bytes_of(report)), rawConnection(packed(bytes_of(report), xzfile))
  )
  for (connection in opened) {
    expect_same_run(expect_silent(read.prof(connection)), clean)
    expect_true(isOpen(connection))
    close(connection)
  }
  expect_identical(getAllConnections(), before)
})

test_that("a trace is read from a binary connection", {
  path <- prof_example("halo-4.clog2")
  connection <- withr::local_connection(file(path, "rb"))
  expect_same_run(quietly(read.prof(connection)), quietly(read.prof(path)))
})

test_that("a trace on a text connection is refused", {
  for (name in single_files[3:5]) {
    connection <- withr::local_connection(file(prof_example(name), "r"))
    expect_error(read.prof(connection), "\"rb\"", class = "mpiprof_error_io")
  }
})

test_that("a cut archive is noticed through a connection too", {
  path <- local_copy(head(packed(bytes_of(report), gzfile), -400))
  expect_problem(read.prof(gzfile(path)), "broken archive")
})

test_that("a half-written number is noticed on a text connection too", {
  lines <- lines_of(fixture("env-coo-4.fpmpi"))
  connection <- withr::local_connection(file(local_copy(head(as_bytes(lines), -3)), "r"))
  x <- expect_problem(read.prof(connection), "cut short")
  expect_setequal(prof_tables(x)$volume$Bytes, c(12288, 3072))
})

test_that("a missing last newline is no fault of a text connection, but invalid text is", {
  text <- head(bytes_of(report), -1)
  connection <- withr::local_connection(file(local_copy(text), "r"))
  expect_same_run(expect_silent(read.prof(connection)), read.prof(report))
  path <- local_copy(append(text, as.raw(255), 3))
  connection <- withr::local_connection(file(path, "r", encoding = "UTF-8"))
  expect_error(read.prof(connection), "connection failed", class = "mpiprof_error_io")
})

test_that("paths may hold spaces, accents and a tilde", {
  skip_if_not(l10n_info()[["UTF-8"]])
  skip_on_os("windows")
  path <- local_copy(bytes_of(report), "r\u00e9sultat 100%.mpiP")
  clean <- read.prof(report)
  expect_same_run(read.prof(path), clean)
  expect_same_run(read.prof(iconv(path, "UTF-8", "latin1")), clean)
  expect_same_run(read.prof(paste0("file://", path)), clean)
  expect_same_run(read.prof(paste0("file://", utils::URLencode(path, repeated = TRUE))), clean)
  withr::local_envvar(HOME = dirname(path))
  skip_if_not(path.expand("~") == dirname(path))
  expect_same_run(read.prof(file.path("~", basename(path))), clean)
})

test_that("a path need not be valid in the locale", {
  skip_on_os(c("windows", "mac"))
  folder <- withr::local_tempdir()
  for (name in list(c(0x72, 0xe9), c(0x72, 0xc3, 0xa9))) {
    path <- paste0(folder, "/", rawToChar(as.raw(name)))
    file.copy(report, path)
    expect_identical(nrow(read.prof(path)), 32L)
    withr::with_locale(c(LC_CTYPE = "C"), expect_identical(nrow(read.prof(path)), 32L))
  }
})

test_that("what cannot be read gets an error that names the cause", {
  missing <- file.path(tempdir(), "missing.mpiP")
  expect_error(read.prof(missing), "missing.mpiP.*not exist", class = "mpiprof_error_io")
  expect_error(read_copy(raw()), "empty", class = "mpiprof_error")
  expect_error(read_copy(c(" ", ""), type = "mpip"), "empty", class = "mpiprof_error")
  expect_error(read_copy(c("a,b", "1,2")), "not recognised", class = "mpiprof_error_type")
  expect_error(read_copy(serialize(1:1000, NULL)), "not recognised", class = "mpiprof_error_type")
  expect_error(read.prof(withr::local_tempdir()), "folder", class = "mpiprof_error_type")
  expect_error(read.prof(c(report, report)), "one|single", class = "mpiprof_error_argument")
  for (name in list(NA_character_, "", character(), NULL, 1)) {
    expect_error(read.prof(name), class = "mpiprof_error_argument")
  }
})

test_that("a wrong type names the right one", {
  samples <- c(
    mpip = "halo-4.mpiP", fpmpi = "halo-4.fpmpi", tau = "halo-4-tau", slog = "halo-4.slog",
    clog = "halo-4.clog", otf2 = "halo-4-otf2"
  )
  for (type in names(samples)) {
    for (wrong in setdiff(names(samples), type)) {
      expect_error(
        read_sample(samples[[type]], type = wrong), sprintf("looks like \"%s\"", type),
        class = "mpiprof_error_type"
      )
    }
  }
})

# Answers one request on the loopback address. `promised` is the length in the header.
local_url <- function(body, status = "200 OK", promised = length(body), env = parent.frame()) {
  skip_on_cran()
  skip_on_os("windows")
  withr::local_envvar(no_proxy = "127.0.0.1", .local_envir = env)
  withr::local_options(timeout = 20, .local_envir = env)
  skip_if(Sys.which("perl") == "", "perl is not installed")
  header <- c(paste("HTTP/1.0", status), paste("Content-Length:", promised), "")
  response <- local_copy(c(as_bytes(header, "\r\n"), body), env = env)
  server <- pipe(paste("perl", shQuote(fixture("serve-once.pl")), shQuote(response)), "r")
  withr::defer(close(server), env)
  address <- readLines(server, 1)
  expect_match(address, "^127[.]0[.]0[.]1:")
  sprintf("http://%s/runs/report?raw=1", address)
}

test_that("a URL is downloaded", {
  url <- local_url(packed(bytes_of(report), gzfile))
  x <- expect_silent(read.prof(url))
  expect_same_run(x, read.prof(report))
  expect_identical(metadata(x)$file, url)
})

test_that("a refused download is reported as that", {
  url <- local_url(as_bytes("no such page"), "404 Not Found")
  expect_error(read.prof(url), "download.*404", class = "mpiprof_error_io")
})

test_that("a download that breaks off is not taken for a cut report", {
  url <- local_url(bytes_of(report)[1:5000], promised = 8000)
  expect_error(read.prof(url), "download", class = "mpiprof_error_io")
})

test_that("no scratch file outlives a read", {
  path <- local_copy(packed(bytes_of(prof_example("halo-4.clog")), gzfile))
  before <- list.files(tempdir())
  quietly(read.prof(path))
  connection <- withr::local_connection(file(path, "rb"))
  expect_error(read.prof(connection, type = "mpip"), class = "mpiprof_error_type")
  expect_identical(list.files(tempdir()), before)
})
