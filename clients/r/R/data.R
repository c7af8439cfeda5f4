# Writes a data frame as Parquet, which keeps every digit, dates and the order of levels. A path passes through.
table_file <- function(data, folder, name) {
  if (is.null(data)) return(NULL)
  if (is.character(data) && is.null(dim(data))) return(path.expand(data))
  if (!is.data.frame(data)) data <- as.data.frame(data, check.names = FALSE)
  columns <- Filter(Negate(is.null), lapply(data, plain_column))
  write_columns(columns, file.path(folder, paste0(name, ".parquet")))
}

write_columns <- function(columns, path) {
  names(columns) <- enc2utf8(names(columns))
  # Looking for repeated numbers would take as long as all the rest.
  encoding <- unname(ifelse(vapply(columns, is.factor, NA), "RLE_DICTIONARY", "PLAIN"))
  nanoparquet::write_parquet(list2DF(columns), path, compression = "uncompressed", encoding = encoding)
  path
}

# Returns a column in a type that Parquet has, or NULL for a list or a matrix.
plain_column <- function(x) {
  if (inherits(x, "POSIXt")) return(as.POSIXct(x))
  if (!is.atomic(x) || NCOL(x) > 1 || is.complex(x) || is.raw(x)) return(NULL)
  if (inherits(x, "Date")) return(.Date(as.numeric(x)))
  if (inherits(x, "integer64")) {
    if (all(abs(x) < 2^53, na.rm = TRUE)) return(as.double(x))
    return(factor(as.character(x), as.character(sort(unique(x)))))
  }
  # As a factor, text keeps R's order of levels, and is not taken for numbers or dates.
  if (is.character(x)) x <- factor(as.vector(unclass(x)))
  if (!is.factor(x)) return(as.vector(unclass(x)))
  levels <- enc2utf8(levels(x))
  levels[is.na(levels)] <- "<NA>" # of addNA()
  structure(as.integer(x), levels = levels, class = c(if (is.ordered(x)) "ordered", "factor"))
}

# Writes a list as Stan's JSON, and a data frame as a table. A path passes through.
values_file <- function(values, folder, name) {
  if (name == "init" && is.numeric(values) && length(values) == 1 && is.null(names(values))) return(values)
  if (is.environment(values)) values <- as.list(values)
  if (!is.list(values) || is.data.frame(values)) return(table_file(values, folder, name))
  if (length(values) == 0) return(NULL)
  if (sum(nzchar(names(values))) < length(values)) abort("Each element of `", name, "` needs a name.")
  path <- file.path(folder, paste0(name, ".json"))
  values <- Filter(Negate(is.null), Map(stan_value, values, names(values)))
  writeLines(jsonlite::toJSON(values, auto_unbox = TRUE, digits = I(17), na = "string"), path, useBytes = TRUE)
  path
}

# As in rstan, a factor gives its codes, a list is an array of its elements, and text is left out.
stan_value <- function(x, name) {
  if (is.data.frame(x)) x <- data.matrix(x)
  if (is.list(x)) {
    is_tuple <- identical(names(x), as.character(seq_along(x)))
    return(lapply(if (is_tuple) x else unname(x), stan_value, name))
  }
  if (!is.atomic(x) || is.character(x) || is.null(x)) return(NULL)
  if (is.complex(x)) return(array(c(Re(x), Im(x)), c(if (is.null(dim(x))) setdiff(length(x), 1) else dim(x), 2)))
  numbers <- as.double(x)
  if (any(is.na(numbers) & !is.nan(numbers))) abort(name, " has a missing value, which Stan's data cannot hold.")
  if (is.null(dim(x))) numbers else I(array(numbers, dim(x)))
}

# The name of a fit's files, from which the binary makes a name that is free.
file_stem <- function(expression, otherwise) {
  if (is.name(expression) && grepl("^[[:alpha:]][[:alnum:]._]*$", expression)) as.character(expression) else otherwise
}
