# Times fit() beside the command on the same table, in CPU seconds of R and its children.
# Usage: MIXWELL=BINARY Rscript bench/clients/overhead.R
library(mixwell)
Sys.setenv(MIXWELL_WORKSPACE = tempfile())
set.seed(1)

for (rows in c(100, 1e6)) {
  d <- data.frame(x = rnorm(rows), z = runif(rows), g = sample(letters[1:5], rows, replace = TRUE))
  d$y <- d$x + rnorm(rows)
  files <- tempfile(fileext = c(".csv", ".parquet"))
  write.csv(d, files[1], row.names = FALSE)
  nanoparquet::write_parquet(d, files[2])
  # Only the child's time counts for a command.
  command <- function(file) {
    words <- c("fit", file, "--formula", "y ~ x + z + g", "--seed", "1")
    sum(system.time(processx::run(Sys.getenv("MIXWELL"), words), gcFirst = FALSE)[4:5])
  }
  call <- function() sum(system.time(suppressMessages(fit(y ~ x + z + g, d, seed = 1)), gcFirst = FALSE)[-3])
  call()
  cpu <- rowMeans(replicate(if (rows > 100) 3 else 40, c(call(), command(files[1]), command(files[2]))))
  cat(sprintf("%.0f rows: fit %.3f s; command on CSV %.3f s, on Parquet %.3f s\n", rows, cpu[1], cpu[2], cpu[3]))
}
