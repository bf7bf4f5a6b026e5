"""Examining files on a Dask cluster, whose workers see them at the same paths."""

from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path

from headcue.config.settings import Settings
from headcue.corpus.findings import Job, Outcome, examine
from headcue.errors import UserError, needs_extra

CONNECT_S = 10


def examine_on(
    scheduler: str, jobs: Sequence[Job], settings: Settings
) -> Generator[tuple[Path, Outcome], None, None]:
    """Each file's outcome, as it is ready. Dask hands a dead worker's files to another."""
    with needs_extra("cluster", "--scheduler"):
        from distributed import Client, KilledWorker, as_completed
    try:
        client = Client(scheduler, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler answers at {scheduler} ({error}). Check the address."
        ) from None
    if model := settings.nod.model:
        nod = settings.nod.model_copy(update={"model": model.absolute()})
        settings = settings.model_copy(update={"nod": nod})
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {scheduler}.", flush=True)
        futures = {
            client.submit(
                examine,
                job._replace(path=job.path.absolute()),
                settings,
                None,
                pure=False,
                priority=-n,
            ): job.path
            for n, job in enumerate(jobs)
        }
        for future in as_completed(futures, loop=client.loop):
            path = futures.pop(future)
            try:
                yield path, future.result()
            except KilledWorker:
                yield path, f"Every worker that read {path} died. Try it without --scheduler."
            except (CancelledError, OSError, RuntimeError, ImportError) as error:
                raise UserError(
                    f"The cluster at {scheduler} failed: {error!r}. Check that it is up and has "
                    "this version of headcue, then run again to resume."
                ) from None
