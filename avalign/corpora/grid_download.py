"""Fetching GRID's first speaker, for users who have no corpus yet."""

import zipfile
from pathlib import Path

import pooch

from avalign.errors import CorpusError, is_full_disk
from avalign.files import read_text, replacing, write_text
from avalign.progress import console

GRID_URL = "https://zenodo.org/records/3625687/files"
_SPLIT_LISTS = Path(__file__).with_name("grid_splits")


def download_grid(root: Path, base_url: str = GRID_URL) -> Path:
    """Unpack speaker s1 and the word times into `root`, with the project's split lists."""
    # The lists are written last, so they also mark the download as whole.
    if not (root / "test.txt").is_file():
        console.print(f"Downloading GRID speaker s1 (CC BY 4.0) from {base_url} to {root}")
        for archive in ("s1.zip", "alignments.zip"):
            _unpack(f"{base_url}/{archive}", root / archive)
        for split in ("val", "test"):
            write_text(root / f"{split}.txt", read_text(_SPLIT_LISTS / f"{split}.txt"))
    return root


def _unpack(url: str, archive: Path) -> None:
    try:
        if not archive.exists():
            with replacing(archive) as scratch:
                pooch.HTTPDownloader(progressbar=console.is_terminal)(url, scratch, None)
        # A zip file carries a checksum for each member, which unpacking verifies.
        with zipfile.ZipFile(archive) as members:
            members.extractall(archive.parent)
    except (OSError, zipfile.BadZipFile) as error:
        if is_full_disk(error):
            raise
        archive.unlink(missing_ok=True)
        raise CorpusError(
            f"could not fetch {url} ({type(error).__name__}); run the command again, or unpack "
            "GRID yourself and give corpus.root="
        ) from error
