"""Predicted structures from AlphaFold DB, kept in the home."""

import logging
from pathlib import Path

from tolva.errors import SetupError
from tolva.files import replacing
from tolva.home import Home
from tolva.protein import digest_of
from tolva.reference.addresses import ADDRESSES
from tolva.reference.identifiers import accession_of, key_of

logger = logging.getLogger(__name__)

_OWN_FILE = "Give a structure file of your own."


def fetch_structure(accession: str, sequence: str, home: Home) -> Path:
    """The mmCIF file of the model with exactly this sequence. Only the accession is sent."""
    key = key_of(accession)
    if not (entry := accession_of(key)):
        raise SetupError(f"AlphaFold DB needs a UniProt accession, not {accession}. {_OWN_FILE}")
    path = home.root / "look-ups" / "alphafold" / f"{entry}-{digest_of(sequence)}.cif"
    if path.exists():
        return path
    if home.offline:
        raise SetupError(f"The structure of {key} was not fetched: tolva is offline. {_OWN_FILE}")
    from tolva.reference.download import Downloader

    logger.warning("Fetching the structure of %s from AlphaFold DB.", key)
    with Downloader(home, attempts=3) as downloader:
        answer = downloader.get(ADDRESSES["alphafold"] + entry, allow=(400, 404))
        try:
            # The answer lists isoforms too, and its first need not be the one asked for.
            models = answer.json() if answer.is_success else []
            addresses = [
                model["cifUrl"]
                for model in sorted(models, key=lambda model: model["uniprotAccession"] != key)
                if sequence in (model.get("sequence"), model.get("uniprotSequence"))
            ]
        except (ValueError, KeyError, TypeError) as error:
            raise SetupError(f"AlphaFold DB's answer cannot be read. {_OWN_FILE}") from error
        if not addresses:
            lacking = f"only other sequences of {entry}" if models else f"no model of {entry}"
            raise SetupError(f"AlphaFold DB has {lacking}. {_OWN_FILE}")
        content = downloader.get(addresses[0]).content
    if b"_atom_site." not in content:
        raise SetupError(f"{addresses[0]} is not a structure. {_OWN_FILE}")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return path
