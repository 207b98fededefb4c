"""Reads a submission, with its files, from a form."""

from typing import Any

from pydantic import ValidationError
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request

from tolva.web.refusals import RefusalError, invalid
from tolva.web.settings import TEXT_BYTES
from tolva.web.submission import Submission

FILE_FIELDS = {"variants_file": "variants", "sequences_file": "sequences"}


def form_of(request: Request) -> Any:
    """Use it with `async with`, which closes the files."""
    return request.form(max_files=len(FILE_FIELDS), max_fields=30, max_part_size=TEXT_BYTES)


def typed_in(form: FormData) -> dict[str, str]:
    return {name: value for name, value in form.items() if isinstance(value, str) and value}


def read_form(form: FormData) -> tuple[Submission, dict[str, UploadFile]]:
    files = {}
    for name, value in form.multi_items():
        if len(form.getlist(name)) > 1:
            raise RefusalError("This field is given more than once.", name)
        if isinstance(value, UploadFile):
            if name not in FILE_FIELDS:
                raise RefusalError(f"Files go in {' and '.join(FILE_FIELDS)}.", name)
            if value.filename or value.size:
                files[FILE_FIELDS[name]] = value
    try:
        return Submission.model_validate(typed_in(form)), files
    except ValidationError as error:
        raise invalid(error.errors()[0]) from error


def form_schema() -> dict[str, Any]:
    fields = Submission.model_json_schema()["properties"] | {
        "variants": {"type": "string"},
        "email": {"type": "string", "format": "email"},
        **{name: {"type": "string", "format": "binary"} for name in FILE_FIELDS},
    }
    schema = {"type": "object", "properties": fields, "additionalProperties": False}
    return {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
