"""Making a real process's writes fail, as they do on a full disk. Both ways need Linux."""

import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def no_room_anywhere(process):
    """No file of the process can grow, whichever folder it is in."""
    import resource

    with suppress(ProcessLookupError):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    try:
        yield
    finally:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


@contextmanager
def small_disk(folder, size):
    """Mounts a tmpfs on a new folder. Yields whether that was allowed, which it usually is only for root."""
    Path(folder).mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", str(folder)]
    mounted = subprocess.run(mount, capture_output=True, check=False).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", str(folder)], check=True)


@contextmanager
def filled(folder):
    """Takes all the free space of a small disk, and gives it back afterwards."""
    filler = Path(folder, "filler")
    with filler.open("wb", buffering=0) as file, suppress(OSError):
        while file.write(bytes(1 << 16)):
            pass
    try:
        yield
    finally:
        filler.unlink()
