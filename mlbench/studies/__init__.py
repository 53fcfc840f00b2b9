"""The reproductions and the benchmark: experiment files with shipped rows."""
