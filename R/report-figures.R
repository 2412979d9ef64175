# Plots as PNG images inside the page.

figure_width <- 8
figure_dpi <- 144

html_plot <- function(plot, height) {
  image <- png_bytes(function() print(plot), height)
  description <- paste(c(plot$labels$title, plot$labels$caption), collapse = ". ")
  sprintf(
    "<img alt=\"%s\" width=\"%d\" height=\"%d\" src=\"data:image/png;base64,%s\">",
    html_escape(gsub("\n", " ", description)), figure_width * figure_dpi,
    round(height * figure_dpi), native(.Call(wrap__encode_base64, image, native_settings()))
  )
}

# R on a cluster's nodes is often built without cairo, and has no X11 display either.
can_draw <- function() {
  image <- tryCatch(
    suppressWarnings(png_bytes(function() print(ggplot2::ggplot()), 1)),
    error = function(error) NULL
  )
  length(image) > 0
}

png_bytes <- function(draw, height) {
  path <- tempfile(fileext = ".png")
  on.exit(unlink(path))
  with_png(path, height, draw)
  readBin(path, "raw", file.size(path))
}

with_png <- function(path, height, draw) {
  previous <- grDevices::dev.cur()
  type <- getOption("bitmapType")
  if (identical(type, "Xlib") && capabilities("cairo")) {
    type <- "cairo"
  }
  settings <- list(
    gsub("%", "%%", path, fixed = TRUE),
    width = figure_width * figure_dpi, height = round(height * figure_dpi), res = figure_dpi
  )
  do.call(grDevices::png, c(settings, type = type))
  device <- grDevices::dev.cur()
  on.exit({
    grDevices::dev.off(device)
    if (previous > 1) grDevices::dev.set(previous)
  })
  draw()
}
