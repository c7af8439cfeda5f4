# Every call of the binary passes through this file.

install_hint <- paste(
  "Unpack a release archive, or run `go install github.com/mixwell/mixwell/cmd/mixwell@latest`;",
  "then put it on the PATH, or set MIXWELL to its path."
)

# Errors have the classes mixwell_error and mixwell_<code>.
abort <- function(..., code = "invalid_input") {
  stop(errorCondition(paste0(...), code = code, class = c(paste0("mixwell_", code), "mixwell_error")))
}

binary <- function() {
  wanted <- Sys.getenv("MIXWELL")
  if (!nzchar(wanted)) wanted <- "mixwell"
  # Sys.which starts a shell, which takes a fifth as long as a small fit.
  folders <- strsplit(Sys.getenv("PATH"), .Platform$path.sep, fixed = TRUE)[[1]]
  paths <- if (basename(wanted) == wanted) file.path(folders, wanted) else path.expand(wanted)
  paths <- c(paths, paste0(paths, ".exe"))
  found <- paths[file.access(paths, 1) == 0 & !dir.exists(paths)]
  if (length(found) == 0) abort("The program ", wanted, " was not found. ", install_hint, code = "no_binary")
  found[1]
}

# The path is absolute, so that a fit is still found after setwd().
current_workspace <- function() {
  path <- Sys.getenv("MIXWELL_WORKSPACE")
  if (!nzchar(path)) path <- ".mixwell"
  if (grepl("^([/\\\\]|[A-Za-z]:)", path)) path else file.path(getwd(), path)
}

# adapt_delta = 0.9 is --adapt-delta=0.9. A vector repeats its flag, and its names give --flag=NAME=VALUE.
as_flags <- function(options) {
  if (sum(nzchar(names(options))) < length(options)) abort("Further arguments must have names.", code = "usage")
  text <- function(x) if (is.numeric(x)) vapply(x, format, "", digits = 15, scientific = FALSE) else as.character(x)
  unlist(Map(function(name, value) {
    flag <- paste0("--", gsub("_", "-", name, fixed = TRUE))
    if (length(value) == 0 || is.null(names(value)) && isFALSE(value)) return(NULL)
    if (is.null(names(value)) && isTRUE(value)) return(flag)
    texts <- lapply(as.list(value), text)
    paste0(flag, "=", if (!is.null(names(value))) paste0(rep(names(value), lengths(texts)), "="), unlist(texts))
  }, names(options), options), use.names = FALSE)
}

start <- function(command, arguments, options, workspace, stdout, stderr) {
  flags <- as_flags(c(list(progress = "json", format = "json", workspace = workspace), options))
  words <- enc2utf8(c(command, flags, if (length(arguments) > 0) "--", arguments))
  Encoding(words) <- "unknown" # so that they reach the binary as UTF-8 in any locale
  processx::process$new(binary(), words, stdout = stdout, stderr = stderr, encoding = "UTF-8", poll_connection = FALSE)
}

# Runs a command. Returns the file with its JSON, in `folder`, and the description of the fit that it made.
run <- function(command, arguments, options, workspace, folder) {
  output <- file.path(folder, "output.json")
  child <- start(command, arguments, options, workspace, output, "|")
  progress <- progress_line()
  on.exit({
    progress(NULL)
    if (child$interrupt()) child$wait(5000) # it marks the fit as cancelled
    child$kill()
  })
  lines <- character()
  while (child$is_incomplete_error()) {
    child$poll_io(200)
    arrived <- child$read_error_lines()
    running <- startsWith(arrived, '{"event":"progress"')
    if (any(running)) progress(utils::tail(arrived[running], 1))
    lines <- c(lines, arrived[!running])
  }
  child$wait()
  progress(NULL)
  lines <- gsub(paste0(folder, "/"), "", lines, fixed = TRUE) # the folder means nothing to the user
  list(output = output, fit = relay(lines, child$get_exit_status()))
}

# Turns the events of a command that has ended into conditions, and returns the fit among them.
relay <- function(lines, status) {
  is_event <- startsWith(lines, '{"event":')
  fit <- NULL
  for (event in lapply(lines[is_event], jsonlite::parse_json)) {
    switch(event$event,
      fit = fit <- event$fit,
      error = abort(event$message, code = event$code),
      warning = warning(warningCondition(event$message, class = "mixwell_warning")),
      message(event$message)
    )
  }
  if (any(grepl("unknown flag --progress", lines, fixed = TRUE))) {
    abort(binary(), " is too old for this package. ", install_hint, code = "old_binary")
  }
  if (status != 0) {
    abort("mixwell ended with status ", status, ".\n", paste(lines[!is_event], collapse = "\n"), code = "internal")
  }
  fit
}

# Returns a function that shows a progress event, once a second has passed, and wipes it for NULL.
progress_line <- function() {
  begun <- proc.time()[["elapsed"]]
  shown <- ""
  function(line) {
    if (proc.time()[["elapsed"]] - begun < 1) return()
    text <- if (is.null(line)) "" else sprintf("Sampling: %3.0f%%", 100 * jsonlite::parse_json(line)$fraction)
    if (text != shown) cat(if (text == "") strrep(" ", nchar(shown)) else text, "\r", sep = "", file = stderr())
    shown <<- text
  }
}

# Makes a folder that is removed when the calling function ends.
local_folder <- function(frame = parent.frame()) {
  folder <- tempfile("mixwell")
  dir.create(folder)
  do.call(on.exit, list(call("unlink", folder, recursive = TRUE), add = TRUE), envir = frame)
  folder
}

# Runs a command on a fit, and returns its JSON. A `newdata` among the options may be a data frame.
ask <- function(x, command, ..., arguments = NULL) {
  folder <- local_folder()
  options <- list(...)
  options[["newdata"]] <- table_file(options[["newdata"]], folder, "newdata")
  output <- run(command, c(x$ref, arguments), options, x$workspace, folder)$output
  if (file.size(output) > 0) jsonlite::read_json(output, simplifyVector = TRUE)
}
