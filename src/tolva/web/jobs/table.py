"""The job database: which jobs were accepted, and how far each has come."""

import sqlite3
import threading
import time
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal

from tolva.errors import SetupError
from tolva.format_version import check_format

FORMAT = 1
"""Of the database and of the jobs' folders."""

_SCHEMA = f"""
BEGIN;
CREATE TABLE jobs (
    id TEXT PRIMARY KEY, state TEXT NOT NULL, created REAL NOT NULL, expires REAL NOT NULL,
    starts INTEGER NOT NULL DEFAULT 0, error TEXT, error_field TEXT, email TEXT, mail TEXT
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_OPEN = "state IN ('queued', 'running')"


MailState = Literal["pending", "sent", "failed"]


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Job:
    id: str
    state: str
    created: float
    expires: float
    starts: int
    error: str | None
    error_field: str | None
    email: str | None
    """Forgotten once the mail is sent or given up."""
    mail: MailState | None

    @property
    def is_open(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)


class JobTable:
    """Each change of state names the state it leaves, so that only one of two rivals makes it."""

    def __init__(self, path: Path, keep_seconds: float) -> None:
        self._keep, self._lock = keep_seconds, threading.Lock()
        try:
            self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            [(found,)] = self._run("PRAGMA user_version")
            check_format(f"The job database {path}", found or FORMAT, FORMAT, "use another --home")
            self._run("PRAGMA secure_delete = ON")
            if not found:
                self._connection.executescript(_SCHEMA)
            if self._run("PRAGMA quick_check") != [("ok",)]:
                raise sqlite3.DatabaseError("its pages do not fit together")
        except sqlite3.DatabaseError as error:
            raise SetupError(
                f"The job database {path} cannot be read ({error}). Restore it, or move its folder "
                "away to start with no jobs."
            ) from error

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def add(self, job_id: str, state: State, email: str | None) -> None:
        now = time.time()
        self._run(
            "INSERT INTO jobs (id, state, created, expires, email, mail) VALUES (?, ?, ?, ?, ?, ?)",
            *(job_id, state, now, now + self._keep, email, email and "pending"),
        )

    def get(self, job_id: str) -> Job | None:
        query = f"SELECT * FROM jobs WHERE id = ? AND (expires > ? OR {_OPEN})"
        return next((Job(*row) for row in self._run(query, job_id, time.time())), None)

    def start(self, job_id: str) -> bool:
        change = "state = 'running', starts = starts + 1"
        return self._update(job_id, change, "state = 'queued'")

    def put_back(self, job_id: str, *, orderly: bool) -> None:
        """A start that an orderly stop cut short is not held against the job."""
        self._update(job_id, "state = 'queued', starts = starts - ?", "state = 'running'", orderly)

    def end(
        self, job_id: str, state: State, error: str | None = None, field: str | None = None
    ) -> bool:
        change = "state = ?, expires = ?, error = ?, error_field = ?"
        if state == State.CANCELLED:
            change += ", email = NULL, mail = NULL"
        return self._update(job_id, change, _OPEN, state, time.time() + self._keep, error, field)

    def end_mail(self, job_id: str, outcome: MailState) -> None:
        self._update(job_id, "mail = ?, email = NULL", "mail = 'pending'", outcome)

    def delete(self, job_id: str) -> None:
        self._run("DELETE FROM jobs WHERE id = ?", job_id)

    def all(self) -> list[str]:
        return self._ids("TRUE")

    def open(self) -> list[str]:
        """Oldest first."""
        return self._ids(_OPEN)

    def awaiting_mail(self) -> list[str]:
        return self._ids(f"mail = 'pending' AND NOT {_OPEN}")

    def expired(self) -> list[str]:
        return self._ids(f"expires <= ? AND NOT {_OPEN}", time.time())

    def _ids(self, condition: str, *values: object) -> list[str]:
        rows = self._run(f"SELECT id FROM jobs WHERE {condition} ORDER BY rowid", *values)
        return [job_id for (job_id,) in rows]

    def _update(self, job_id: str, change: str, condition: str, *values: object) -> bool:
        query = f"UPDATE jobs SET {change} WHERE id = ? AND {condition}"
        with self._lock:
            return self._connection.execute(query, (*values, job_id)).rowcount == 1

    def _run(self, query: str, *values: object) -> list[tuple]:
        with self._lock:
            return self._connection.execute(query, values).fetchall()
