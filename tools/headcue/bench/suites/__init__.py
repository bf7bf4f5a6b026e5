"""Each module here is a suite of `headcue bench`, with `run(bench) -> Iterator[Figure]`."""
