"""The Gene Ontology (OBO), and annotations as GAF or as a plain table.

A plain table has the protein in its first column and terms such as GO:0005524 in any other.
"""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from tolva.errors import InputError
from tolva.inputs.text import open_text
from tolva.reference.identifiers import accession_of, key_of
from tolva.reference.tables import NameKind
from tolva.reference.writer import Writer

TERM = r"(?i)\bGO[:_](\d{7})\b"
_OBO_LINE = re.compile(r"(id:|alt_id:|is_a:|relationship: part_of|replaced_by:) GO:(\d{7})")
_GAF_COLUMNS = 15
# A synonym such as At1g08910 identifies a gene; one such as p53 does not.
_LOCUS = re.compile(r"[A-Za-z]\S*\d{4}\S*")


def add_ontology(path: Path, writer: Writer) -> None:
    parents: dict[int, list[int]] = {}
    successors: dict[int, int] = {}
    obsolete: set[int | None] = set()
    term = None
    with open_text(path) as lines:
        for line in lines:
            if line.startswith("["):
                term = None
            elif line.startswith("is_obsolete: true"):
                obsolete.add(term)
            elif found := _OBO_LINE.match(line):
                field, number = found[1], int(found[2])
                if field == "id:":
                    term, parents[number] = number, []
                elif term is None:
                    continue
                elif field == "alt_id:":
                    successors[number] = term
                elif field == "replaced_by:":
                    successors[term] = number
                else:
                    parents[term].append(number)
    if not parents:
        raise InputError(f"{path} holds no GO term. Is it another ontology?")
    if unknown := {parent for some in parents.values() for parent in some} - parents.keys():
        raise InputError(f"{path} uses GO:{min(unknown):07d} but lacks it. Is the file cut short?")
    ancestors: dict[int, set[int]] = {}
    try:
        for number in TopologicalSorter(parents).static_order():
            ancestors[number] = {number}.union(*(ancestors[parent] for parent in parents[number]))
    except CycleError:
        raise InputError(f"{path} has a term that is its own ancestor. Use go-basic.obo.") from None
    for number in ancestors.keys() | successors.keys():
        current = successors.get(number, number)
        current = successors.get(current, current)  # the alternative id of a replaced term
        if current in ancestors and current not in obsolete:
            writer.term(number, ancestors[current])


def add_gaf(path: Path, writer: Writer) -> None:
    terms: dict[tuple[str, str], set[int]] = defaultdict(set)
    described: dict[tuple[str, str], tuple[str, str]] = {}
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if line.startswith("!") or not line.strip():
                continue
            cells = line.split("\t")
            if len(cells) < _GAF_COLUMNS or not re.fullmatch(r"GO:[0-9]{7}", cells[4]):
                raise InputError(
                    f"{path}, line {number}: GAF has 15 or more columns between tabs, with a GO "
                    "term in the fifth. Is the file cut short?"
                )
            if "NOT" not in cells[3].upper().split("|"):
                terms[cells[1], cells[12]].add(int(cells[4][3:]))
                described[cells[1], cells[12]] = cells[2], cells[10]
    for (name, organism), found in terms.items():
        stated = re.search(r"[0-9]{1,9}", organism)
        taxon = int(stated[0]) if stated else None
        symbol, synonyms = described[name, organism]
        for key in {name, *filter(_LOCUS.fullmatch, synonyms.upper().split("|"))}:
            writer.go(key, found, taxon)
        if symbol and accession_of(key_of(name)):
            writer.name(symbol, NameKind.SYMBOL, name, taxon=taxon)


def add_go_table(path: Path, writer: Writer) -> None:
    import polars as pl

    from tolva.inputs.sheet import read_sheet

    cells = read_sheet(path)
    names = [name for name in cells.columns if cells[name].null_count() < cells.height]
    cells = cells.select(names).filter(pl.any_horizontal(pl.all().str.contains(TERM)))
    # The first column that is neither terms nor row numbers names the protein.
    numbers = cells.to_series().cast(pl.Int64, strict=False)
    numbered = len(names) > 2 and numbers[0] in (0, 1) and (numbers.diff()[1:] == 1).all()
    proteins = [name for name in names[numbered:] if not cells[name].str.contains(TERM).any()]
    if not proteins or cells[proteins[0]].has_nulls():
        raise InputError(f"{path}: each row with a GO term needs a protein in the first column.")
    negated = pl.any_horizontal(pl.all().str.contains(r"(?i)^NOT(\||$)").fill_null(False))
    terms = pl.concat_str(pl.all(), separator=" ", ignore_nulls=True).str.extract_all(TERM)
    rows = (
        cells.filter(~negated)
        .select(protein=proteins[0], term=terms)
        .explode("term")
        .group_by("protein", maintain_order=True)
        .agg(pl.col("term").str.slice(3).cast(pl.Int32).unique())
    )
    for protein, found in rows.iter_rows():
        writer.go(protein, found)
