# Time TraMineR's optimal matching: Rscript run_traminer.R ROWS.csv COST_OR_TRATE MATRIX_OUT
suppressMessages(library(TraMineR))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- suppressMessages(seqdef(read.csv(arguments[1], header = FALSE)))
costs <- suppressMessages(if (arguments[2] == "TRATE") {
  seqcost(rows, "TRATE")$sm
} else {
  seqcost(rows, "CONSTANT", cval = as.numeric(arguments[2]))$sm
})
seconds <- system.time(matrix <- suppressMessages(seqdist(rows, "OM", indel = 1, sm = costs)))
writeBin(as.vector(matrix), arguments[3])
cat(seconds[["elapsed"]], "\n")
