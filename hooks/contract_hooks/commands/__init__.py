"""One module for each subcommand, with `main(argv) -> int`."""
