"""Where the files of a named set are found: the bundle, MLBENCH_DATA, the cache, and last the network."""

import hashlib
import logging
import os
import sys
from pathlib import Path

from platformdirs import user_cache_path

from mlbench.data.catalogue import Entry, Remote
from mlbench.data.files import File, plain_name
from mlbench.errors import InputError
from mlbench.resources import BUNDLED
from mlbench.writing import Writer

logger = logging.getLogger(__name__)

RETRIES = 2


class DataUnavailable(InputError):
    """A named data set is not on this machine and cannot be downloaded."""


def cache_folder() -> Path:
    return Path(os.environ.get("MLBENCH_CACHE") or user_cache_path("mlbench")).expanduser()


def is_offline() -> bool:
    return os.environ.get("MLBENCH_OFFLINE", "") not in ("", "0")


def local_copy(entry: Entry, remote: Remote) -> Path | None:
    folders = [BUNDLED / "datasets", os.environ.get("MLBENCH_DATA"), cache_folder()]
    paths = (
        Path(folder).expanduser() / entry.folder / name
        for folder in filter(None, folders)
        for name in filter(None, (remote.name, f"{remote.name}.gz", remote.or_archive))
    )
    return next(filter(Path.is_file, paths), None)


def is_local(entry: Entry) -> bool:
    return all(local_copy(entry, remote) for remote in entry.files.values())


def obtain(entry: Entry, remote: Remote) -> File:
    """One file of a named set, checked against its hash. A copy on this machine means no network use."""
    path = local_copy(entry, remote) or _download(entry, remote)
    file = File.read(path)
    if (
        remote.sha256
        and path.name != remote.or_archive
        and hashlib.sha256(file.content).hexdigest() != remote.sha256
    ):
        raise DataUnavailable(
            f"{file.name}: the SHA-256 differs from that of {entry.name}'s {remote.name}. Delete the file to "
            "have it downloaded again, or give its path to use it as data of your own."
        )
    return file


def copy_to(folder: Path, entry: Entry, writer: Writer) -> None:
    """Lay out a set's files under `folder`, as MLBENCH_DATA expects them."""
    for remote in entry.files.values():
        file = obtain(entry, remote)
        path = folder / entry.folder / plain_name(file.name).name
        if not path.is_file() or path.read_bytes() != file.content:
            with writer.file(path, is_own=lambda _: False) as temporary:
                temporary.write_bytes(file.content)


def _download(entry: Entry, remote: Remote) -> Path:
    folder = cache_folder() / entry.folder

    def unavailable(cause: str) -> DataUnavailable:
        return DataUnavailable(
            f"{entry.name} is not on this machine, and {cause}. Download {remote.url} by hand and save it as "
            f"{folder / remote.name}, or set MLBENCH_DATA to a folder made by `mlbench datasets fetch --to`."
        )

    if is_offline():
        raise unavailable("MLBENCH_OFFLINE forbids downloads")
    import pooch  # slow to import, and seldom needed

    logger.info("Downloading %s", remote.url)
    pooch.get_logger().setLevel(logging.WARNING)
    store = pooch.create(
        folder,
        base_url="",
        registry={remote.name: remote.sha256},
        urls={remote.name: remote.url},
        retry_if_failed=RETRIES,
    )
    try:
        return Path(store.fetch(remote.name, downloader=_transfer))
    except ValueError as error:
        raise unavailable("the host sent something other than the expected file") from error
    except OSError as error:  # which the errors of requests are, too
        response = getattr(error, "response", None)
        cause = (
            f"HTTP {response.status_code}" if response is not None else error.strerror or type(error).__name__
        )
        raise unavailable(f"the download failed ({cause})") from error


def _transfer(url: str, temporary: str, store: object) -> None:
    import pooch

    # pooch's temporary file is for its owner alone. A new one gets the usual permissions of its folder.
    Path(temporary).unlink()
    pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=1 << 16)(url, temporary, store)
    if url.endswith(".zip"):
        # An archive has no hash to check, and an error page must not enter the cache in its place.
        File.read(Path(temporary)).members()
