"""How people write a protein change: `R28C`, `p.Arg28Cys`, `p.(Arg28Cys)`, in any letter case.

What is not one substitution keeps its text, and gets a status and a sentence.
"""

import re
from typing import NamedTuple

import polars as pl

from tolva.alphabet import AMINO_ACIDS
from tolva.status import Status

_NAMES = """
    A ALA ALANINE, C CYS CYSTEINE, D ASP ASPARTATE, E GLU GLUTAMATE, F PHE PHENYLALANINE,
    G GLY GLYCINE, H HIS HISTIDINE, I ILE ISOLEUCINE, K LYS LYSINE, L LEU LEUCINE,
    M MET METHIONINE, N ASN ASPARAGINE, P PRO PROLINE, Q GLN GLUTAMINE, R ARG ARGININE,
    S SER SERINE, T THR THREONINE, V VAL VALINE, W TRP TRYPTOPHAN, Y TYR TYROSINE,
    U SEC, O PYL, B ASX, Z GLX, J XLE, X XAA, * TER STOP
"""
LETTER_OF = {name: group.split()[0] for group in _NAMES.split(",") for name in group.split()}
MAXIMUM_DIGITS = 9
_LONGEST_CHANGE = 200

# These patterns serve both `re` and Polars, so they use nothing that only one of them has.
_NAMED_RESIDUE = "(?:{})".format("|".join(name for name in LETTER_OF if len(name) > 1))
_RESIDUE = f"(?:{_NAMED_RESIDUE}|[A-Z*])"
_OTHER_EFFECT = rf"(?:{_RESIDUE}?(?:FS|EXT)|DEL|INS|DUP|_{_RESIDUE}[0-9]|\[)"
_CHANGE = (
    rf"(?:P\.|[\[(]*{_RESIDUE} ?[0-9]+ ?"
    rf"(?:{_OTHER_EFFECT}|(?:-?>|→)? ?(?:{_RESIDUE}|[=?])(?:$|[^0-9A-Z._|-])))"
)
WITH_PROTEIN = rf"(?i)^([^\s>]+?)[\s:,;]+({_CHANGE}.*)$"
"""A protein and a change in one text."""
NOT_A_NAME = rf"(?i)^(?:P\.|[\[(]|{_NAMED_RESIDUE}[0-9]+{_NAMED_RESIDUE}$)"
"""What stands first in `p.[Arg28Cys;Leu29Pro]` is no protein."""
ACCESSION = (
    r"(?:[OPQ][0-9][A-Z0-9]{3}[0-9]|[A-NR-Z][0-9](?:[A-Z][A-Z0-9]{2}[0-9]){1,2})(?:-[0-9]+)?"
    r"|(?:ENS[A-Z]*|[NXYW]P_)[0-9.]+"
)
TRANSCRIPT = r"(?:[NX]M_|ENS[A-Z]*T)[0-9]+(?:\.[0-9]+)?"
CODING_CHANGE = r"(?i)\bc\. ?[-*ACGT]?[0-9][-+_*0-9A-Z]*(?: ?> ?[ACGT]+)?"
"""`c.82C>T`, `c.1521_1523del`, or ANNOVAR's `c.C82T`."""

_STARTS_AS_CHANGE = re.compile(_CHANGE, re.IGNORECASE)
_WITH_PROTEIN = re.compile(WITH_PROTEIN)
_CODING_CHANGE = re.compile(CODING_CHANGE)
_GENE_IN_BRACKETS = re.compile(r"(?<=[0-9]) ?\([^()]+\)(?=:)")
_WITH_REMARK = re.compile(r"(.*\S)\s+\(([^()]+)\)")
_ZYGOSITY = re.compile(r"(?i)(?:het|hetero|hom|homo|hemi)(?:zygous)?\.?")
_SUBSTITUTION = re.compile(rf"({_RESIDUE})([0-9]+)(?:-?>|→|DELINS)?({_RESIDUE}|[=?])")
_SEVERAL = re.compile(rf"{_RESIDUE}[0-9]+{_RESIDUE}[;:,/+&|]*(?:P\.)?{_RESIDUE}(?:[0-9]|$|[,/])")
_ESCAPED_SYNONYMOUS = re.compile(rf"{_RESIDUE}[1-9][0-9]*%3D")  # as VEP writes `=`
_FRAMESHIFT = re.compile(rf"{_RESIDUE}[0-9]+{_RESIDUE}?FS")
_INDEL = re.compile(rf"{_RESIDUE}[0-9]+(?:{_OTHER_EFFECT}|-$)")
_NUCLEOTIDES = re.compile(r"(?:^|:)[CGMNR]\.[-*0-9]|[ACGT]>[ACGT]|^RS[0-9]|[-:][ACGT]+[-:/][ACGT]")
_SYNONYMOUS = Status.NOT_MISSENSE, "The change is synonymous: the amino acid stays the same."


class Change(NamedTuple):
    substitution: str | None
    status: str | None = None
    message: str | None = None


def looks_like_change(text: str) -> bool:
    """Whether this is a protein change of any kind, with or without its protein."""
    return _is_change(protein_part(text))


def protein_part(text: str) -> str:
    """`NM_000061.3(BTK):c.82C>T (p.Arg28Cys)` as `NM_000061.3:p.Arg28Cys`; other text as it is."""
    if len(text) > 2 * _LONGEST_CHANGE:
        return text
    text = _without_remark(_GENE_IN_BRACKETS.sub("", text))
    pieces = [_unwrapped(piece) for piece in _CODING_CHANGE.split(text)]
    if len(pieces) != 2:
        return text
    before, after = pieces
    if not after:
        change = _unwrapped(re.sub(f"(?i){TRANSCRIPT}$", "", before))
        return change if _is_change(change) else text
    if split_protein(after)[0] or (_is_change(after) and not before):
        return after
    owner = re.search(f"(?i){TRANSCRIPT}", before) or re.fullmatch(r"[^\s:]+", before)
    return f"{owner[0]}:p.{after.removeprefix('p.')}" if owner and _is_change(after) else text


def _without_remark(text: str) -> str:
    """Drops a final `(het)`, or the same change spelled again, as in `p.Arg28Cys (R28C)`."""
    if not (parts := _WITH_REMARK.fullmatch(text)):
        return text
    own = parse_change(split_protein(parts[1])[1])
    idle = _ZYGOSITY.fullmatch(parts[2]) or (not own.status and own == parse_change(parts[2]))
    return parts[1] if idle else text


def _unwrapped(text: str) -> str:
    text = text.lstrip(" :;,/|)").rstrip(" :;,/|(")
    return text[1:-1] if text[:1] + text[-1:] in ("()", "[]") else text


def _is_change(text: str) -> bool:
    return bool(_STARTS_AS_CHANGE.match(text)) or split_protein(text)[0] is not None


def split_protein(text: str) -> tuple[str | None, str]:
    """`Q06187:R28C` or `Q06187 R28C` as protein and change; no protein where there is none."""
    both = _WITH_PROTEIN.match(text) if len(text) <= 2 * _LONGEST_CHANGE else None
    return (both[1], both[2]) if both and not re.match(NOT_A_NAME, both[1]) else (None, text)


def parse_change(text: str | None) -> Change:
    if not text or not text.strip():
        return Change(None, Status.UNREADABLE.value, "The row gives no change.")
    bare = re.sub(r"[\s()]", "", text[:_LONGEST_CHANGE]).removeprefix("p.").removeprefix("P.")
    bare = bare.strip("[]").upper()
    single = _SUBSTITUTION.fullmatch(bare)
    # Spaces may stand between the parts, but not inside the position or a second change.
    if single and len(text) <= _LONGEST_CHANGE and len(re.findall("[0-9]+", text)) == 1:
        old, position, new = LETTER_OF[single[1]], single[2].lstrip("0"), single[3]
        new = old if new == "=" else LETTER_OF.get(new, new)
        fault = _fault_of(old, position, new)
        if fault is None:
            return Change(f"{old}{position}{new}")
    else:
        fault = _other_kind(bare)
    return Change(text, fault[0].value, fault[1])


def parse_changes(texts: pl.Series) -> pl.DataFrame:
    """`parse_change` for a column; the result has the fields of `Change`."""
    # The position does not decide the kind, so each distinct text is parsed once with 1 in its
    # place: a few hundred forms for any number of rows.
    text, number = pl.col("text"), "[1-9][0-9]*"
    rows = texts.cast(pl.String).to_frame("text")
    rows = rows.with_columns(
        position=text.str.extract(number, 0), form=text.str.replace(number, "1")
    ).with_columns(
        form=pl.when(
            (pl.col("position").str.len_bytes() > MAXIMUM_DIGITS)
            | (text.str.len_bytes() > _LONGEST_CHANGE)
        )
        .then(text)
        .otherwise("form")
    )
    forms = pl.DataFrame(
        [(form, *parse_change(form)) for form in rows["form"].unique()],
        schema=dict.fromkeys(("form", *Change._fields), pl.String),
        orient="row",
    ).with_columns(old=pl.col("substitution").str.head(1), new=pl.col("substitution").str.tail(1))
    return rows.join(forms, on="form", how="left", nulls_equal=True, maintain_order="left").select(
        substitution=pl.when(pl.col("status").is_null())
        .then(pl.concat_str("old", "position", "new"))
        .when(pl.col("substitution").is_not_null())
        .then(text),
        status="status",
        message="message",
    )


def _fault_of(old: str, position: str, new: str) -> tuple[Status, str] | None:
    if not 0 < len(position) <= MAXIMUM_DIGITS:
        return Status.POSITION_OUT_OF_RANGE, "No protein has this position; the first is 1."
    if old == new:
        return _SYNONYMOUS
    if old == "*":
        return Status.NOT_MISSENSE, "The loss of a stop codon is not a substitution."
    if new in "*X":
        return Status.NOT_MISSENSE, "The gain of a stop codon is not a substitution."
    if new == "?":
        return Status.NOT_MISSENSE, "The new residue is not stated."
    if old not in AMINO_ACIDS or new not in AMINO_ACIDS:
        return Status.NONSTANDARD_RESIDUE, "Only the twenty standard amino acids are scored."
    return None


def _other_kind(bare: str) -> tuple[Status, str]:
    if _ESCAPED_SYNONYMOUS.fullmatch(bare):
        return _SYNONYMOUS
    if _FRAMESHIFT.match(bare):
        return Status.NOT_MISSENSE, "A frameshift is not a substitution."
    if _INDEL.match(bare):
        return Status.NOT_MISSENSE, "An insertion, deletion or extension is not a substitution."
    if _SEVERAL.match(bare) or bare.count("P.") > 1:
        return Status.MULTIPLE_CHANGES, "Several changes at once are not scored; give one a row."
    if bare in ("=", "?", "0", "0?"):
        return Status.NOT_MISSENSE, "No change of an amino acid is stated."
    if _NUCLEOTIDES.search(bare):
        return Status.UNREADABLE, (
            "This is a change of nucleotides. Add the protein change, or list such variants apart "
            "and give --assembly, or --genome and --annotation."
        )
    return Status.UNREADABLE, "This cannot be read as a substitution such as R28C or p.Arg28Cys."
