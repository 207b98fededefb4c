"""Asks UniProt for accessions that no reference has, and keeps its answers in the home."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from tolva.errors import InputError, SetupError
from tolva.files import replacing
from tolva.home import Home
from tolva.protein import digest_of
from tolva.reference.addresses import ADDRESSES
from tolva.reference.formats.uniprot import Entry, read_entries
from tolva.reference.identifiers import accession_of
from tolva.reference.tables import Rank, StoredProtein

if TYPE_CHECKING:
    from tolva.reference.download import Downloader

logger = logging.getLogger(__name__)

BATCH = 100
MOST_AT_ONCE = 5_000


class UniProtLookup:
    def __init__(self, home: Home) -> None:
        self._home = home
        # The answers are UniProt's own text, so they need no format version of ours.
        self._folder = home.root / "look-ups" / "uniprot"
        self._texts: dict[str, str] = {}

    def kept(self, accession: str) -> Entry | None:
        """An earlier answer; never a request."""
        if accession_of(accession) != accession or not (text := self._read(f"{accession}.txt")):
            return None
        try:
            return next(read_entries(text.splitlines(keepends=True), accession), None)
        except InputError:  # damaged, so it is asked for again
            return None

    def find(self, keys: Iterable[str]) -> dict[str, StoredProtein | str]:
        """For each accession its protein, or a sentence that says why there is none."""
        keys = list(dict.fromkeys(keys))
        wanted = [key for key in keys if not self._protein(key)]
        reasons: dict[str, str] = {}
        if self._home.offline:
            failure = "it was not looked up at UniProt, because tolva is offline"
        elif len(wanted) > MOST_AT_ONCE:
            failure = f"over {MOST_AT_ONCE:,} accessions are too many to look up at UniProt"
        else:
            failure = self._ask(wanted, reasons) if wanted else ""
        return {
            key: self._protein(key)
            or f"{key} is in no installed reference, and {reasons.get(key, failure)}. Give its "
            "sequence with --fasta, or see `tolva reference install`."
            for key in keys
        }

    def _ask(self, keys: list[str], reasons: dict[str, str]) -> str:
        """Returns the reason for the keys that get none of their own."""
        from tolva.reference.download import Downloader

        more = f" and {len(keys) - 1:,} more" if len(keys) > 1 else ""
        logger.warning("Looking up %s%s at UniProt (--offline prevents this).", keys[0], more)
        entries = dict.fromkeys(key.partition("-")[0] for key in keys)
        absent = [accession for accession in entries if not self.kept(accession)]
        try:
            with Downloader(self._home, attempts=3) as downloader:
                for start in range(0, len(absent), BATCH):
                    self._ask_batch(absent[start : start + BATCH], downloader)
                for key in keys:
                    if not self._protein(key) and (reason := self._ask_alone(key, downloader)):
                        reasons[key] = reason
        except (SetupError, InputError) as error:
            return f"the look-up at UniProt failed ({str(error).rstrip('.')})"
        return "UniProt does not have it"

    def _ask_batch(self, accessions: list[str], downloader: "Downloader") -> None:
        listed = f"accessions={','.join(accessions)}&format=txt&size={len(accessions)}"
        # One bad accession refuses the batch; each is then asked for alone.
        answer = downloader.get(f"{ADDRESSES['uniprot_rest']}accessions?{listed}", allow=(400, 404))
        for text in answer.text.split("\n//\n")[:-1] if answer.is_success else ():
            [entry] = read_entries(f"{text}\n//\n".splitlines(keepends=True), "UniProt's answer")
            if entry.accessions[0] in accessions:
                self._keep(f"{entry.accessions[0]}.txt", f"{text}\n//\n")

    def _ask_alone(self, key: str, downloader: "Downloader") -> str | None:
        """A merged accession redirects to its successor; an isoform has only a sequence."""
        accession = key.partition("-")[0]
        for name in dict.fromkeys((f"{accession}.txt", f"{key}.fasta")):
            if self._protein(key) or (name.endswith(".txt") and self.kept(accession)):
                continue
            answer = downloader.get(ADDRESSES["uniprot_rest"] + name, allow=(400, 404, 410))
            if answer.status_code in (400, 404):
                return None
            if answer.status_code == 410 or not answer.text.strip():
                return "it is no longer in UniProtKB"
            if answer.text.count("\n//\n") > 1:
                return "UniProt has split it into several entries"
            self._keep(name, answer.text)
        return None

    def _protein(self, key: str) -> StoredProtein | None:
        if not (entry := self.kept(key.partition("-")[0])):
            return None
        accession = entry.accessions[0]
        label, sequence = accession, entry.sequence
        if "-" in key and key != entry.displayed:
            header, _, residues = self._read(f"{key}.fasta").partition("\n")
            label, sequence = key, "".join(residues.split())
            if f"|{key}|" not in header or not (sequence.isascii() and sequence.isalpha()):
                return None
        if not self._read(f"{accession}.txt"):
            self._keep(f"{accession}.txt", self._read(f"{key.partition('-')[0]}.txt"))
        digest = digest_of(sequence)
        return StoredProtein(
            label, label, accession, entry.taxon, entry.symbol, Rank.CANONICAL, digest, sequence
        )

    def _read(self, name: str) -> str:
        try:
            return self._texts.get(name) or (self._folder / name).read_text("utf-8")
        except (OSError, UnicodeDecodeError):
            return ""

    def _keep(self, name: str, text: str) -> None:
        self._texts[name] = text
        with suppress(OSError):  # a read-only home only means asking again next time
            self._folder.mkdir(parents=True, exist_ok=True)
            with replacing(self._folder / name) as scratch:
                scratch.write_text(text, "utf-8")
