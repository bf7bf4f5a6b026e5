import contextlib
import resource
import time

import psutil


@contextlib.contextmanager
def capped(extra_mb=500, cpu_s=20):
    """Memory beyond the cap cannot be had. The time is this process's own, whatever the load."""
    before, began_s = resource.getrlimit(resource.RLIMIT_AS), time.process_time()
    limit = psutil.Process().memory_info().vms + extra_mb * 2**20
    resource.setrlimit(resource.RLIMIT_AS, (limit, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
    assert time.process_time() - began_s < cpu_s
