"""What a user asks for. No field is ever read as a path or an address to fetch."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, EmailStr, Field

from tolva.web.settings import TEXT_BYTES

Mode = Literal["identifier", "sequence", "genomic", "scan"]
Text = Annotated[str, Field(max_length=TEXT_BYTES)]
Name = Annotated[str, Field(max_length=200)]


class Choices(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sequences: Text = Field("", description="FASTA text. These win over the references.")
    model: Name = Field("", description="One of `models` in /api/options.")
    species: Name = Field("", description="A name or an NCBI taxon number.")
    isoform: Literal["canonical", "longest"] = "canonical"
    explain: bool = Field(False, description="Add what each kind of evidence contributed.")
    email: EmailStr | None = Field(None, description="Gets the link and the report.")


class ScanRequest(Choices):
    proteins: list[Name] = Field([], description="Identifiers.", examples=[["Q06187"]])


class PredictRequest(Choices):
    variants: list[Name] | Text = Field(
        description="Changes, or the text of a table, a >id list or a VCF.",
        examples=[["Q06187:R28C"]],
    )
    assembly: Name = Field("", description="One of `assemblies` in /api/options.")
    transcripts: Literal["canonical", "all"] = "canonical"
    genes: str = Field("", max_length=500_000, description="A panel, such as `BTK, ATM`.")
    samples: bool = Field(False, description="Add the genotypes of a VCF's samples.")
    keep_columns: bool = Field(False, description="Carry the input's other columns.")


class Submission(PredictRequest):
    """Any request, as a job keeps it."""

    mode: Mode = Field(
        "identifier",
        description="`scan` takes `variants` as identifiers and scores all their substitutions.",
    )
    variants: list[Name] | Text = ""

    @property
    def size(self) -> int:
        listed = [self.variants] if isinstance(self.variants, str) else self.variants
        return sum(len(text) + 1 for text in listed) + len(self.sequences)

    @property
    def is_plain_list(self) -> bool:
        """Of protein changes, each of which gives one row."""
        genomic = self.assembly or self.genes or self.samples
        return isinstance(self.variants, list) and self.mode != "scan" and not genomic

    @property
    def text(self) -> str:
        return self.variants if isinstance(self.variants, str) else "\n".join(self.variants)
