"""`python -m bench_harness`, which is the same program as `bench`."""

from bench_harness.cli import main

main()
