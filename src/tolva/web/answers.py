"""What the API returns. The pages show the same objects."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from tolva.web.jobs.table import MailState, State

Row = dict[str, Any]


class Problem(BaseModel):
    message: str
    field: str | None = Field(
        default=None, description="The field of the request that is at fault."
    )


class Answer(BaseModel):
    results: list[Row]
    notes: list[str]
    metadata: dict[str, Any]


class Progress(BaseModel):
    task: str
    done: int
    total: int | None


class Summary(BaseModel):
    rows: int
    statuses: dict[str, int]
    classes: dict[str, int]
    notes: list[str]
    metadata: dict[str, Any]
    formats: list[str]


class JobStatus(BaseModel):
    id: str
    url: str = Field(description="The path of the job's page.")
    state: State
    created: datetime
    expires: datetime | None = Field(description="Set when the job ends.")
    jobs_ahead: int | None = None
    progress: Progress | None = None
    error: Problem | None = None
    mail: MailState | None = None
    summary: Summary | None = None


class ResultPage(BaseModel):
    total: int = Field(description="The rows that pass the filters.")
    page: int
    pages: int
    numbers: list[int] = Field(description="Each result's row in the whole table, from 1.")
    results: list[Row]


class Residue(BaseModel):
    residue: str
    percent: int


class Variant(BaseModel):
    result: Row
    effects: dict[str, float] = Field(
        default={},
        description="For each kind of evidence, the log-odds with it less those without it.",
    )
    columns: dict[str, list[Residue]] = Field(default={}, description="Of homologs and orthologs.")
    sites: list[str] = []
    has_protein: bool = False
    versions_changed: bool = Field(
        default=False, description="The model or references are not those that the job used."
    )


class Site(BaseModel):
    kind: str
    start: int
    end: int
    note: str


class ProteinMap(BaseModel):
    name: str
    sequence_id: str
    sequence: str
    sites: list[Site]
    harmful: list[int] = Field(description="The pathogenic substitutions at each position.")
    figure: dict[str, Any] = Field(description="The saturation map, for Plotly.")
    versions_changed: bool


class Options(BaseModel):
    models: list[str] = Field(description="The default is the first.")
    assemblies: list[str]
    email: bool
    upload_bytes: int
    text_bytes: int
    result_rows: int
    keep_days: float


class Health(BaseModel):
    status: Literal["ok"] = "ok"
