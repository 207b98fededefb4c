"""Direct answers. Requests that wait for the store together are scored in one call.

A call costs much the same for one row as for twenty, and a row's score does not depend on its
company.
"""

import json
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import polars as pl
from anyio import CapacityLimiter, Lock, to_thread

from tolva.status import Status
from tolva.web.effort import DIRECT, STORED, Effort, TooLargeError
from tolva.web.engine import Engine
from tolva.web.run import Run
from tolva.web.submission import Submission

MOST_TOGETHER = 64
_ONE_CHANGE = re.compile(r"[A-Z]\w{1,30}[: ][A-Z][0-9]{1,6}[A-Z]\s*", re.ASCII)


def answer_alone(engine: Engine, submission: Submission, effort: Effort) -> bytes:
    """The JSON of an `Answer`."""
    run = Run(engine, submission, effort)
    results = pl.concat(list(run.frames()))
    return _as_json(results, _closing(run))


@dataclass
class _Waiting:
    submission: Submission
    outcome: bytes | Exception | None = None


class StoredAnswers:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._waiting: list[_Waiting] = []
        self._turn, self._thread = Lock(fast_acquire=True), CapacityLimiter(1)

    async def answer(self, submission: Submission) -> bytes:
        if submission.size > STORED.input_bytes or submission.assembly:  # genes are slow to load
            raise TooLargeError
        if isinstance(text := submission.variants, str) and _ONE_CHANGE.fullmatch(text):
            submission = submission.model_copy(update={"variants": [text]})
        self._waiting.append(own := _Waiting(submission))
        async with self._turn:
            while own.outcome is None:
                taken, self._waiting = self._waiting[:MOST_TOGETHER], self._waiting[MOST_TOGETHER:]
                await to_thread.run_sync(self._answer_all, taken, limiter=self._thread)
        if isinstance(own.outcome, Exception):
            raise own.outcome
        return own.outcome

    def _answer_all(self, taken: list[_Waiting]) -> None:
        alike = defaultdict(list)
        for each in taken:
            if each.submission.is_plain_list and each.submission.variants:
                alike[each.submission.model_dump_json(exclude={"variants"})].append(each)
        for group in alike.values():
            if len(group) > 1:
                with suppress(Exception):  # whoever caused it meets it again below, alone
                    self._answer_together(group)
        for each in taken:
            try:
                each.outcome = each.outcome or answer_alone(self._engine, each.submission, STORED)
            except Exception as error:
                each.outcome = error

    def _answer_together(self, group: list[_Waiting]) -> None:
        changes = [change for each in group for change in each.submission.variants]
        joined = group[0].submission.model_copy(update={"variants": changes})
        effort = STORED._replace(input_bytes=DIRECT.input_bytes, rows=DIRECT.rows)
        run = Run(self._engine, joined, effort)
        [results] = run.frames()
        # A note may name one client's protein, and changes that do not fit put others in doubt.
        if run.notes or (results["status"] != Status.SCORED).any():
            return
        closing, start = _closing(run), 0
        for each in group:
            count = len(each.submission.variants)
            each.outcome = _as_json(results.slice(start, count), closing)
            start += count


def _closing(run: Run) -> str:
    return json.dumps({"notes": run.notes, "metadata": run.predictor.metadata()})[1:]


def _as_json(results: pl.DataFrame, closing: str) -> bytes:
    return f'{{"results": {results.write_json()}, {closing}'.encode()
