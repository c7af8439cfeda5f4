# Fits each case of a folder with mixwell, and with brms's program in CmdStan, and compares their CPU time.
#
#     CMDSTAN=DIR Rscript bench/brms/compare.R BINARY FOLDER [ID...]
#
# FOLDER/cases.json lists each case's "id", its "data" file and the "arguments" of `mixwell fit`. mixwell is charged its
# whole process. brms is charged writing the program, compiling it with --O1 and precompiled headers, and sampling;
# its ESS per second counts the sampling alone. ESS is the least bulk ESS of the parameters other than effects.
suppressMessages({library(brms); library(posterior)})
given <- commandArgs(TRUE)
cpu <- function(expression) sum(system.time(expression)[c("user.self", "sys.self", "user.child", "sys.child")])
option <- function(case, name) unlist(case$arguments)[which(case$arguments == name) + 1]

# "top ~ normal(1, 1) T[0, ]" is the prior of a curve's parameter.
brms_prior <- function(statement) {
  part <- trimws(strsplit(statement, "~|T\\[|, *\\]$")[[1]])
  set_prior(part[2], nlpar = part[1], lb = as.numeric(part[3]))
}

with_brms <- function(case, table) {
  stem <- tempfile()
  family <- option(case, "--family")
  text <- sub("Surv\\((\\w+), (\\w+)\\)", "\\1 | cens(1 - \\2)", option(case, "--formula"))
  building <- cpu({
    fit <- brm(eval(str2lang(text)), table, brmsfamily(family), prior = do.call(c, lapply(option(case, "--prior"), brms_prior)), empty = TRUE)
    writeLines(stancode(fit), paste0(stem, ".stan"))
    data <- lapply(unclass(standata(fit)), \(x) if (is.null(dim(x)) && length(x) == 1) jsonlite::unbox(x) else unclass(x))
    jsonlite::write_json(data, paste0(stem, ".json"), digits = NA, na = "string", factor = "integer")
    stopifnot(system2("make", c("-C", Sys.getenv("CMDSTAN"), "PRECOMPILED_HEADERS=true STANCFLAGS=--O1", stem), stdout = FALSE) == 0)
  })
  files <- paste0(stem, "-", 1:4, ".csv")
  sampling <- cpu(for (k in 1:4) {
    stopifnot(system2(stem, c("sample", paste0("data file=", stem, ".json"), paste0("id=", k), "random seed=1", paste0("output file=", files[k])), stdout = FALSE, stderr = FALSE) == 0)
  })
  chains <- simplify2array(lapply(files, \(file) as.matrix(read.csv(file, comment.char = "#"))))
  reported <- grep("^(b|bs|bsp|sd|sds|cor|simo|sbhaz|sigma|shape|phi|zi|rescor)([._]|$)", colnames(chains), value = TRUE)
  list(total = building + sampling, sampling = sampling, ess = min(sapply(reported, \(name) ess_bulk(chains[, name, ])), na.rm = TRUE))
}

with_mixwell <- function(case, path) {
  arguments <- c("fit", path, unlist(case$arguments), "--seed", 1, "--format", "json", "--workspace", tempfile())
  total <- cpu(output <- system2(given[1], shQuote(arguments), stdout = TRUE, stderr = FALSE))
  variables <- jsonlite::fromJSON(output)$variables
  list(total = total, ess = min(variables$ess_bulk[variables$name != "lp__"]))
}

cat("| Case | mixwell CPU s | ESS | brms CPU s | of which sampling | ESS | Ratio of CPU s | Ratio of ESS per CPU s |\n|---|--:|--:|--:|--:|--:|--:|--:|\n")
ratios <- NULL
for (case in jsonlite::read_json(file.path(given[2], "cases.json"))) {
  if (length(given) > 2 && !case$id %in% given[-(1:2)]) next
  path <- file.path(given[2], case$data)
  theirs <- with_brms(case, read.csv(path, stringsAsFactors = TRUE))
  ours <- with_mixwell(case, path)
  ratio <- c(theirs$total / ours$total, ours$ess / ours$total / (theirs$ess / theirs$sampling))
  ratios <- rbind(ratios, ratio)
  cat(sprintf("| %s | %.2f | %.0f | %.1f | %.2f | %.0f | %.0f | %.1f |\n", case$id, ours$total, ours$ess, theirs$total, theirs$sampling, theirs$ess, ratio[1], ratio[2]))
}
cat(sprintf("\nGeometric means: %.0f and %.1f\n", exp(mean(log(ratios[, 1]))), exp(mean(log(ratios[, 2])))))
