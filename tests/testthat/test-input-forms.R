# Files as clusters pack them, files of other tools, and names and folders that are out of the way.

same_rows <- function(a, b) expect_identical(as.data.frame(a)$Time, as.data.frame(b)$Time)

with_checksum <- function(header) {
  header[149:156] <- charToRaw(strrep(" ", 8))
  header[149:155] <- c(charToRaw(sprintf("%06o", sum(as.integer(header[1:512])))), as.raw(0))
  header
}

read_bytes <- function(bytes, name = "run") {
  read.prof(file.path(local_members(stats::setNames(list(bytes), name)), name))
}

test_that("zstd is read like the other compressions", {
  same_rows(read.prof(fixture("halo-4.mpiP.zst")), read_sample("halo-4.mpiP"))
})

test_that("a tar file may be of the old style or begin with a label", {
  members <- sample_members("halo-4.mpiP")
  old <- tar_bytes(members)
  old[258:265] <- as.raw(0)
  same_rows(read_bytes(with_checksum(old)), read_sample("halo-4.mpiP"))
  label <- tar_entry("nightly runs", type = "V")
  label[c(101:136, 258:265)] <- as.raw(0)
  same_rows(read_bytes(tar_bytes(members, with_checksum(label))), read_sample("halo-4.mpiP"))
})

test_that("a file of another tool is called by its name", {
  refuses <- function(name, text, pattern) {
    expect_error(read_bytes(charToRaw(text), name), pattern, class = "mpiprof_error")
  }
  refuses("run.cubex", "version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS")
  refuses("run.nsys-rep", "NVIDIA Tegra Profiler Report 2023.\n", "Nsight")
  refuses("run.map", "<?xml version=\"1.0\"?>\n<profiler/>\n", "Linaro MAP")
  refuses("run.cali", "__rec=node,id=12\n", "Caliper")
  refuses("app.hpcrun", "HPCRUN-profile____04.00b", "HPCToolkit")
})

test_that("an archive with two runs says to unpack it", {
  two <- c(sample_members("halo-4.mpiP", "a.mpiP"), sample_members("halo-4.mpiP", "b.mpiP"))
  expect_error(read_bytes(tar_bytes(two)), "Unpack it", class = "mpiprof_error")
})

test_that("an archive's members are limited in number", {
  notes <- stats::setNames(rep(list(as.raw(65)), 20), paste0("note", 1:20))
  archive <- tar_bytes(c(notes, sample_members("halo-4.mpiP")))
  withr::local_options(mpiprof.max_members = 10)
  expect_error(read_bytes(archive), "max_members", class = "mpiprof_error_limit")
})

test_that("a large member that is no part of a run is not unpacked", {
  skip_unless_slow_tests()
  members <- c(list(restart.h5 = rep(as.raw(1:255), 4e5)), sample_members("halo-4.mpiP"))
  withr::local_options(mpiprof.max_unpacked_bytes = 1e6)
  same_rows(read_bytes(tar_bytes(members)), read_sample("halo-4.mpiP"))
})

test_that("the labels of a Paraver trace are found in capitals, and beside a compressed trace", {
  members <- sample_members("halo-4-paraver", ".")
  names(members) <- c("RUN.PCF", "RUN.PRV", "RUN.ROW")
  expected <- quietly(read_sample("halo-4-paraver"))
  found <- quietly(read.prof(file.path(local_members(members), "RUN.PRV")))
  expect_identical(found$Routine, expected$Routine)
  members <- list(run.pcf = members[[1]], run.prv.gz = packed(members[[2]], gzfile))
  folder <- local_members(members)
  expect_identical(quietly(read.prof(folder))$Routine, expected$Routine)
})

test_that("an export to the working folder leaves it in place", {
  skip_on_os("windows")
  withr::local_dir(withr::local_tempdir())
  before <- getwd()
  prof_export(read_sample("halo-4.clog2"), ".", format = "parquet")
  expect_identical(getwd(), before)
  expect_true(file.exists("about.txt"))
  expect_length(list.files(pattern = "incomplete"), 0)
})

test_that("a file with a Latin-1 name is drawn, and a report keeps such a name", {
  skip_on_os(c("windows", "mac"))
  latin <- function(folder, ending) paste0(folder, "/m", rawToChar(as.raw(0xe9)), "lange", ending)
  folder <- withr::local_tempdir()
  file.copy(prof_example("halo-4.clog2"), latin(folder, ".clog2"))
  x <- quietly(read.prof(latin(folder, ".clog2")))
  withr::local_pdf(NULL)
  expect_no_error(print(quietly(plot(x))))
  quietly(prof_report(x, latin(folder, ".html")))
  expect_true(file.exists(latin(folder, ".html")))
})
