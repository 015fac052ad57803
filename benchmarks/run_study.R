# Time one step of a study in R: Rscript run_study.R TASK DIRECTORY
# Inputs: rows_*.csv (one per channel), weights.csv and labels.csv. Output: the file `result`.
suppressMessages(library(TraMineR))
arguments <- commandArgs(trailingOnly = TRUE)
task <- arguments[1]
setwd(arguments[2])
weights <- scan("weights.csv", quiet = TRUE)
labels <- read.csv("labels.csv", header = FALSE)
channels <- lapply(Sys.glob("rows_*.csv"), function(path) {
  suppressMessages(seqdef(read.csv(path, header = FALSE), weights = weights))
})
if (task == "quality") suppressMessages(library(WeightedCluster))
if (task %in% c("quality", "discrepancy")) {
  distances <- suppressMessages(seqdist(channels[[1]], "OM", indel = 1, sm = "TRATE"))
}
run <- switch(task,
  quality = function() t(as.clustrange(labels, distances, weights)$stats),
  discrepancy = function() {
    test <- dissassoc(distances, labels[[1]], weights, R = 1000, weight.permutation = "diss")
    test$stat[c("Pseudo F", "Pseudo R2"), 1]
  },
  dynamic = function() seqdist(channels[[1]], "DHD"),
  channels = function() {
    count <- length(channels)
    seqMD(channels, "OM", indel = rep(1, count), sm = as.list(rep("TRATE", count)), what = "diss")
  }
)
seconds <- Inf
for (attempt in 1:2) {
  seconds <- min(seconds, system.time(result <- suppressMessages(run()))[["elapsed"]])
}
writeBin(as.vector(result), "result")
cat(seconds, "\n")
