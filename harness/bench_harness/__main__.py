from bench_harness.cli import main

main()
