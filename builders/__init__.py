"""Model-written classes, copies and machines, which both the tests and the benchmarks use."""
