#' Results of a fit, as data frames
#'
#' Each runs the command of its name, and passes `...` on as that command's flags, with `_` for `-`. A named vector
#' gives pairs, as in `set = c(dose = 10)`.
#'
#' @param object,x A fit from [fit()], [stan()] or [load_fit()].
#' @param ... Flags, such as `variables = "beta"` for `summary`, `level = 0.9` for `predict`, or `contrast = "arm"` and
#'   `by = "site"` for `estimate`.
#' @return A data frame with a row for each variable, new row, estimate or finding. Findings have the attributes
#'   `verdict` and `headline`.
#' @examplesIf nzchar(Sys.getenv("MIXWELL"))
#' cars <- fit(mpg ~ wt, mtcars)
#' summary(cars)
#' predict(cars, data.frame(wt = 3))
#' diagnose(cars)
#' @export
summary.mixwell_fit <- function(object, ...) jsonlite::flatten(ask(object, "summary", ...)$variables)

#' @rdname summary.mixwell_fit
#' @export
print.mixwell_fit <- function(x, ...) {
  cat("mixwell fit \"", x$name, "\": ", x$info$title, "\n\n", sep = "")
  shown <- summary(x, ...)[c("name", "mean", "sd", "q2.5", "q97.5", "rhat", "ess_bulk", "ess_tail")]
  shown[c("ess_bulk", "ess_tail")] <- round(shown[c("ess_bulk", "ess_tail")])
  shown$rhat <- sprintf("%.3f", shown$rhat)
  print(shown, digits = 3, row.names = FALSE)
  cat("\n")
  print(diagnose(x))
  invisible(x)
}

#' @rdname summary.mixwell_fit
#' @param newdata A data frame, or the path of a table.
#' @export
predict.mixwell_fit <- function(object, newdata = NULL, ...) {
  answer <- ask(object, "predict", newdata = newdata, ...)
  rows <- answer$rows[names(answer$rows) != "probabilities"]
  for (k in seq_along(answer$categories)) {
    rows[[sprintf("P(%s)", answer$categories[k])]] <- vapply(answer$rows$probabilities, function(p) as.double(p[k]), 0)
  }
  rows
}

#' @rdname summary.mixwell_fit
#' @export
estimate <- function(x, ...) {
  options <- list(...)
  # The command would split a level at its commas.
  escape <- function(level) if (is.character(level)) gsub(",", "\\,", level, fixed = TRUE) else level
  if (length(options[["values"]]) > 1) options$values <- lapply(unname(options$values), escape)
  if (!is.null(names(options[["set"]]))) options$set <- lapply(options$set, escape)
  if (!is.null(options[["rope"]])) options$rope <- paste(options$rope, collapse = ",")
  rows <- do.call(ask, c(list(x, "estimate"), options))$rows
  columns <- c(rows[["by"]], rows[["set"]], rows[!names(rows) %in% c("by", "set", "name", "interval")])
  list2DF(stats::setNames(columns, rev(make.unique(rev(names(columns))))))
}

#' @rdname summary.mixwell_fit
#' @export
diagnose <- function(x, ...) findings(ask(x, "diagnose", ...))

#' @rdname summary.mixwell_fit
#' @export
review <- function(x, ...) findings(ask(x, "review", ...))

findings <- function(answer) {
  fields <- c(kind = "kind", severity = "severity", message = "message", remedy = "remedy")
  rows <- list2DF(lapply(fields, function(field) as.character(answer$findings[[field]])))
  rows$variables <- lapply(seq_len(nrow(rows)), function(i) as.character(answer$findings$variables[[i]]))
  structure(rows, verdict = answer$verdict, headline = answer$headline, class = c("mixwell_findings", "data.frame"))
}

#' @export
print.mixwell_findings <- function(x, ...) {
  if (is.null(attr(x, "verdict")) || is.null(x$remedy)) return(NextMethod())
  writeLines(paste0(attr(x, "verdict"), ": ", attr(x, "headline")))
  writeLines(strwrap(sprintf("* %s %s", x$message, x$remedy), exdent = 2))
  invisible(x)
}
