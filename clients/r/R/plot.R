#' Figures of a fit
#'
#' A figure shows when it is printed: on the graphics device if the package png is installed and otherwise in a
#' browser, and by itself in Quarto, R Markdown and Jupyter.
#'
#' @param x A fit from [fit()], [stan()] or [load_fit()].
#' @param kind A kind of `mixwell plot`, such as `"trace"`, `"violin"` or `"pairs"`.
#' @param ... Flags of `mixwell plot`, such as `variables` and `width`.
#' @param file A file to write instead, ending in `.svg`, `.png` or `.pdf`.
#' @return A `mixwell_figure`, or the path of the file.
#' @export
plot.mixwell_fit <- function(x, kind = "intervals", ..., file = NULL) {
  figure <- structure(list(fit = x, kind = kind, options = list(...)), class = "mixwell_figure")
  if (is.null(file)) figure else invisible(save_figure(figure, path.expand(file)))
}

save_figure <- function(figure, path) {
  do.call(ask, c(list(figure$fit, "plot", arguments = figure$kind, output = path), figure$options))
  path
}

#' @export
print.mixwell_figure <- function(x, ...) {
  if (requireNamespace("png", quietly = TRUE)) {
    folder <- local_folder()
    image <- png::readPNG(save_figure(x, file.path(folder, "figure.png")))
    grid::grid.newpage()
    grid::grid.raster(image)
  } else {
    path <- save_figure(x, tempfile(fileext = ".svg"))
    if (interactive()) getOption("viewer", utils::browseURL)(path) else message("The figure is in ", path, ".")
  }
  invisible(x)
}

#' @exportS3Method knitr::knit_print
knit_print.mixwell_figure <- function(x, ...) { # nolint: object_name_linter.
  extension <- if (knitr::is_latex_output()) ".pdf" else if (knitr::is_html_output()) ".svg" else ".png"
  folder <- local_folder()
  drawn <- save_figure(x, file.path(folder, paste0("figure", extension)))
  # A chunk may hold several figures, so each is named for its content.
  path <- knitr::fig_path(extension, number = substr(tools::md5sum(drawn), 1, 8))
  dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
  file.copy(drawn, path, overwrite = TRUE)
  knitr::include_graphics(path)
}

#' @exportS3Method repr::repr_svg
repr_svg.mixwell_figure <- function(obj, ...) { # nolint: object_name_linter.
  folder <- local_folder()
  path <- save_figure(obj, file.path(folder, "figure.svg"))
  paste(readLines(path, encoding = "UTF-8", warn = FALSE), collapse = "\n")
}

#' @exportS3Method repr::repr_text
repr_text.mixwell_figure <- function(obj, ...) paste(obj$kind, "of", obj$fit$name) # nolint: object_name_linter.
