# Reads each export NAME/ into the posterior package, and compares it with the summary NAME.csv.

read_export <- function(folder) {
  files <- Sys.glob(file.path(folder, "chain-*.csv"))
  chains <- lapply(files, function(file) {
    chain <- read.csv(file, comment.char = "#")
    # Stan's files write w[1,2] as w.1.2.
    names(chain) <- gsub(".", ",", sub("\\.(.*)", "[\\1]", names(chain)), fixed = TRUE)
    chain
  })
  posterior::as_draws_array(posterior::as_draws_list(chains))
}

for (name in commandArgs(trailingOnly = TRUE)) {
  draws <- read_export(name)
  w <- mean(posterior::as_draws_rvars(draws)$w)
  stopifnot(identical(dim(w), 2:3), abs(w - rbind(1:3, 1:3)) < 0.2)

  ours <- read.csv(paste0(name, ".csv"), row.names = 1)
  stopifnot(nrow(ours) > 0)
  for (parameter in rownames(ours)) {
    values <- posterior::extract_variable_matrix(draws, chartr(".", "_", parameter))
    theirs <- suppressWarnings(c(
      mean = mean(values), rhat = posterior::rhat(values),
      ess_bulk = posterior::ess_bulk(values), ess_tail = posterior::ess_tail(values)
    ))
    verdict <- all.equal(unlist(ours[parameter, names(theirs)]), theirs, tolerance = 1e-6)
    if (!isTRUE(verdict)) stop(name, " ", parameter, ": ", verdict)
  }
  cat("interop: R's posterior agrees on", name, "\n")
}
