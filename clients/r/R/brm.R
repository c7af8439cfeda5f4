#' Fit a brms model with no compile step
#'
#' brms writes the Stan program and its data, mixwell samples it, and the result is a `brmsfit`. [stats::update()] on
#' it uses mixwell too, and so do `kfold` and `reloo`. Moment matching and bridge sampling need the compiled program,
#' which [brms::add_rstan_model()] adds.
#'
#' @param formula,data,... As in [brms::brm()].
#' @param chains,iter,warmup,thin,seed,silent,file,file_refit,file_compress,fit,empty,rename As in [brms::brm()].
#' @param cores By default all. The draws do not depend on it.
#' @param control A list with `adapt_delta` and `max_treedepth`.
#' @param init A list of values, a list of those for each chain, or a function that gives one. All chains start from
#'   the first. A number, such as 0, is how far from 0 the unconstrained starts may lie.
#' @param algorithm `"sampling"`, `"meanfield"`, `"pathfinder"` or `"laplace"`.
#' @param backend Not used.
#' @return A `brmsfit`. The fit is also in the workspace, with the names that the Stan program has.
#' @export
brm <- function(formula, data, ..., chains = 4, iter = getOption("brms.iter", 2000), warmup = floor(iter / 2), thin = 1,
                cores = NULL, control = NULL, init = NULL, seed = NA, silent = 1,
                algorithm = getOption("brms.algorithm", "sampling"), backend = NULL, fit = NA, empty = FALSE,
                rename = TRUE, file = NULL, file_refit = getOption("brms.file_refit", "never"), file_compress = TRUE) {
  file_refit <- match.arg(file_refit, c("never", "always", "on_change"))
  algorithm <- match.arg(algorithm, names(brms_algorithms))
  if (!is.null(file)) file <- sub("(\\.rds)?$", ".rds", file, ignore.case = TRUE)
  saved <- if (!is.null(file) && file_refit != "always" && file.exists(file)) readRDS(file)
  if (!is.null(saved) && file_refit == "never") return(saved)

  x <- fit
  if (!inherits(x, "brmsfit")) {
    x <- brms::brm(formula, data, ..., silent = silent, backend = "rstan", empty = TRUE)
    attr(x$data, "data_name") <- substr(deparse1(substitute(data)), 1, 50)
  }
  x[c("algorithm", "criteria", "file")] <- list(algorithm, list(), file)
  x$stan_args[c("init", "control")] <- list(init, control)
  class(x) <- c("mixwell_brmsfit", "brmsfit")
  if (empty || chains == 0) return(x)
  values <- brms::standata(x)
  if (!is.null(saved) && !brms::brmsfit_needs_refit(saved, values, brms::stancode(x), x$data, algorithm, silent)) {
    return(saved)
  }
  options <- list(
    chains = chains, warmup = warmup, draws = iter - warmup, thin = thin, cores = cores,
    seed = if (is.na(seed)) sample.int(1e9, 1) else seed, algorithm = brms_algorithms[[algorithm]]
  )
  quietly <- if (silent >= 2) suppressMessages else identity
  x$fit <- quietly(sample_brms(x, values, c(options, control_options(control)), first_init(init)))
  if (rename) x <- brms::rename_pars(x)
  if (!is.null(file)) saveRDS(x, file, compress = file_compress)
  x
}

brms_algorithms <- c(sampling = "nuts", meanfield = "advi", pathfinder = "pathfinder", laplace = "laplace")

#' @rdname brm
#' @param object A fit from `brm`.
#' @param formula.,newdata,recompile As in [brms::update.brmsfit()].
#' @export
update.mixwell_brmsfit <- function(object, formula. = NULL, newdata = NULL, recompile = NULL, ...) { # nolint
  changes <- list(...)
  is_setting <- names(changes) %in% names(formals(brm))
  model <- structure(object, class = "brmsfit")
  arguments <- list(model, formula., newdata = newdata, recompile = TRUE, empty = TRUE)
  model <- do.call(stats::update, c(arguments, changes[!is_setting]))
  if (!is.null(newdata)) attr(model$data, "data_name") <- substr(deparse1(substitute(newdata), nlines = 1), 1, 50)

  settings <- c(object$stan_args[c("control", "init", "silent")], algorithm = object$algorithm)
  if (object$algorithm == "sampling" && !is.null(object$fit)) {
    settings <- c(settings, object$fit@sim[c("chains", "thin", if (is.null(changes$iter)) c("iter", "warmup"))])
  }
  do.call(brm, c(list(fit = model), utils::modifyList(Filter(Negate(is.null), settings), changes[is_setting])))
}

control_options <- function(control) {
  others <- setdiff(names(control), c("adapt_delta", "max_treedepth"))
  if (length(others) > 0) warning("mixwell tunes these itself: ", toString(others), ".", call. = FALSE)
  list(adapt_delta = control[["adapt_delta"]], max_depth = control[["max_treedepth"]])
}

first_init <- function(init) {
  if (is.function(init)) return(if ("chain_id" %in% names(formals(init))) init(chain_id = 1) else init())
  if (is.atomic(init) && length(init) == 1 && init != "random") return(as.numeric(init))
  if (is.list(init) && length(init) > 0) if (is.null(names(init))) init[[1]] else init
}

sample_brms <- function(x, values, options, init) {
  folder <- local_folder()
  options$data <- values_file(unclass(values), folder, "data")
  options$init <- values_file(init, folder, "init")
  made <- withCallingHandlers(
    make_fit("fit", program_file(brms::stancode(x), folder, "brms"), options, folder),
    # The user did not write the program, so remarks on its lines are of no use.
    mixwell_warning = function(w) if (grepl("brms.stan:", conditionMessage(w))) invokeRestart("muffleWarning")
  )
  draws <- draws_table(made)
  unwanted <- utils::getFromNamespace("exclude_pars", "brms")(x) # what save_pars does not keep
  as_stanfit(draws[!sub("\\[.*", "", names(draws)) %in% unwanted], made$info$settings, x$algorithm)
}

# Lays draws out as rstan::read_stan_csv does, without its detour through text.
as_stanfit <- function(draws, settings, algorithm) {
  sampler <- names(draws)[is_sampler(names(draws))]
  names <- setdiff(names(draws), c(sampler, index_columns))
  names <- names[order(names == "lp__")]
  bases <- sub("\\[.*", "", names)
  is_last <- !duplicated(bases, fromLast = TRUE)
  dims <- lapply(strsplit(sub("^[^[]*\\[?([^]]*)\\]?$", "\\1", names[is_last]), ","), as.integer)
  names(dims) <- bases[is_last]
  if (algorithm != "sampling") settings[c("warmup", "draws", "thin")] <- list(0, nrow(draws), 1)
  arguments <- list(
    method = if (algorithm == "sampling") "sampling" else "variational",
    algorithm = if (algorithm == "sampling") "NUTS" else algorithm, sampler_t = "NUTS(diag_e)", seed = settings$seed,
    iter = settings$warmup + settings$draws, warmup = settings$warmup, thin = settings$thin,
    control = list(adapt_delta = settings$adapt_delta, max_treedepth = settings$max_depth)
  )
  chains <- unname(split(seq_len(nrow(draws)), draws$.chain))
  stan_args <- lapply(seq_along(chains), function(chain) c(arguments, chain_id = chain))
  samples <- Map(function(rows, args) {
    structure(lapply(draws[names], `[`, rows), sampler_params = lapply(draws[sampler], `[`, rows), args = args)
  }, chains, stan_args)
  sim <- c(arguments[c("iter", "warmup", "thin")], list(
    samples = samples, chains = length(chains), n_save = lengths(chains), warmup2 = integer(length(chains)),
    permutation = lapply(chains, seq_along), pars_oi = names(dims), dims_oi = dims, fnames_oi = names,
    n_flatnames = length(names)
  ))
  methods::new(
    methods::getClass("stanfit", where = asNamespace("rstan")), model_name = "brms", model_pars = names(dims),
    par_dims = dims, mode = 0L, sim = sim, stan_args = stan_args, date = date(), .MISC = new.env(parent = emptyenv())
  )
}
