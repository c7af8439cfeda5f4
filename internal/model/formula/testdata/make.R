# Writes the tables and designs that formula_test.go reads: Rscript make.R
library(splines)
icuSetCollate(locale = "en_US")
set.seed(4)
rows <- function(n, spread) data.frame(
  y = round(rexp(n) + 1, 2), x = round(runif(n, 1, 1 + 9 * spread), 2), z = round(rnorm(n, 0, 3 * spread), 2),
  k = sample(c(0, 0, 0, 0, 1, 2, 3, 10), n, TRUE), a = sample(c("low", "Mid", "high"), n, TRUE),
  day = as.Date("2024-01-05") + round(spread * seq_len(n)^1.5),
  b = sample(c("u", "v"), n, TRUE), ok = runif(n) > 0.5, `dry mass` = round(runif(n), 2), check.names = FALSE)
fitted <- rows(30, 1)
fitted$z[c(4, 9)] <- NA
write.csv(fitted, "fitted.csv", row.names = FALSE)
write.csv(rows(4, 2), "new.csv", row.names = FALSE)
read <- function(file) read.csv(file, stringsAsFactors = TRUE, colClasses = c(day = "Date"), check.names = FALSE)
formulas <- c(
  "y ~ .", "log(y) ~ . - z", "y ~ (x + a + b)^3 - a:b", "y ~ 0 + a:b + x", "y ~ x:a + b - 1", "y ~ 0 + x:a + x:b",
  "y ~ 0 + x + x:a + b:k", "y ~ a/b/x", "y ~ (a + b)/x", "y ~ (x + k) %in% a", "y ~ b:x + a:b:x", "y ~ -1 + ok * a",
  "y ~ x - 0", "y ~ x * (a - 1)", "y ~ x:k + x:a", "y ~ `dry mass` * factor(k) + offset(log(x)) + offset(k)",
  "y ~ I(-x^2 + 1e5 * k/1000) + I(k %% 2) + I(k %/% 2) + I(x > 3 & !ok) + I(x * 1e-4) + I(x**2L)",
  "y ~ ifelse(x > 5, 'big', 'Small') + pmax(z, 0) + log(x, 2) + round(x, 1) + I(a %in% c('low', 'Mid'))",
  "y ~ ordered(k) + factor(a, levels = c('low', 'Mid', 'high'), labels = c('L', 'M', 'H'))",
  "y ~ relevel(a, 'Mid') + as.numeric(factor(b)) + is.na(z)", "y ~ interaction(a, b) + cbind(x, k^2)",
  "y ~ cut(x, c(-Inf, 3, 5.55555, Inf)) + cut(k, c(0, 2, 10), include.lowest = TRUE, right = FALSE)",
  "y ~ scale(z) + scale(x, center = FALSE) + scale(k, scale = 2)", "y ~ poly(x, 4) * b + poly(k, 1) + poly(k, deg = 2, raw = T)",
  "y ~ ns(x, 3) + ns(z, df = 1)", "y ~ splines::ns(x, knots = 4, intercept = TRUE, Boundary.knots = c(2, 8))",
  "y ~ bs(x) + bs(z, df = 5, degree = 1)", "y ~ bs(x, knots = 3:4, degree = 2, intercept = TRUE)", "y ~ ns(k, df = 4) + bs(k, df = 6)",
  "y ~ pmin(z, 2, na.rm = TRUE) + pmax(z, k, 1, na.rm = TRUE) + pmin(5, x, na.rm = FALSE)",
  "y ~ floor(log10(1000 * 10^k)) + floor(log(1000 * x^0, 10)):x + I(z %in% c(NA, -4.7)) + I(a %in% c('low', NA))",
  "y ~ factor(k, c(10, 0, 1, 2, 3), c('t', 'n', 'f', 'f', 'f'), NA, TRUE) + factor(a, exclude = 'Mid')",
  "y ~ factor(ordered(k)) + as.numeric(as.character(factor(k))):x",
  "y ~ interaction(a, b, sep = '_', lex.order = TRUE, drop = TRUE)",
  "y ~ cut(x, c(0, 3.33333, 5, 99), labels = FALSE) + cut(x, c(0, 4.44444, 6, 99), dig.lab = 5, ordered_result = TRUE)",
  "y ~ day * b + I(day >= '2024-02-13') + I('2024-01-10' == day) + I(day %in% as.Date(c('2024-01-08', '2024-01-13')))",
  "y ~ 0 + as.numeric(day - as.Date('5.1.2024', format = '%d.%m.%Y')) + I(day + 30 < '2024-03-01') + pmin(day, as.Date('2024-02-01'))",
  "y ~ as.Date(45000 + k, origin = '1899-12-30') + poly(as.numeric(day), 2)")
# R computes statistics afresh from new rows, so these have no design for them.
statistics <- c(
  "y ~ I(x / max(x, 20)) + I(k - min(k, z, na.rm = TRUE)) + I(z / sum(x, k)) + I(x * k * var(x, k))",
  "y ~ I(x - mean(x, 0.2)) + I(k - mean(k, trim = 0.5)) + I(z / sd(z, TRUE)) + I(x > quantile(x, 0.3, names = FALSE, type = 7))",
  "y ~ I(day > median(day)) + as.numeric(day - min(day)) + I(mean(day) > '2024-02-01' & ok)")
cases <- lapply(c(formulas, statistics), function(text) suppressWarnings({
  frame <- model.frame(as.formula(text), read("fitted.csv"), drop.unused.levels = TRUE)
  terms <- terms(frame)
  X <- model.matrix(terms, frame)
  new <- tryCatch(model.matrix(terms, model.frame(terms, read("new.csv"), xlev = .getXlevels(terms, frame))), error = function(e) NULL)
  list(formula = text, names = I(colnames(X)), rows = nrow(X), checksums = I(drop(sin(seq_len(nrow(X))) %*% X)),
       new = I(if (is.null(new) || text %in% statistics) numeric() else drop(sin(seq_len(nrow(new))) %*% new)))
}))
writeLines(c(sprintf('{"version": "%s", "cases": [', R.version.string),
  paste(sapply(cases, jsonlite::toJSON, auto_unbox = TRUE, digits = I(13)), collapse = ",\n"), "]}"), "designs.json")
