# Prints the packages in some fields of a DESCRIPTION file. Arguments: the file, then the fields.
arguments <- commandArgs(trailingOnly = TRUE)
fields <- read.dcf(arguments[1], fields = arguments[-1])
entries <- unlist(strsplit(fields[!is.na(fields)], ","))
cat(trimws(sub("[(].*", "", entries)))
