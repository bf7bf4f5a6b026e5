"""Each module here is a suite of `make bench`, with `run(bench) -> Iterator[Figure]`."""
