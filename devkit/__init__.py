"""What the Python tests and the benchmarks share: the command, SQL servers and Java Paimon."""
