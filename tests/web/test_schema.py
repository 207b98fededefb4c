"""Schemathesis makes requests from /openapi.json, and checks the responses against it."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.web.servers import SMALL, Process, submit

EXAMPLES = 12


@pytest.fixture(scope="module")
def server(new_home):
    with Process(new_home()) as server:
        yield server


def test_no_generated_request_is_a_server_error(server):
    schema = schemathesis.openapi.from_dict(server.client.get("/openapi.json").json())
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) == 12
    job = submit(server.client, SMALL)[-32:]
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
    for operation in sorted(operations, key=lambda each: each.method.lower() == "delete"):
        cases = st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode)

        @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
        @given(cases, st.booleans())
        def check(case, on_real_job):
            if on_real_job and "job" in (case.path_parameters or {}):
                case.path_parameters["job"] = job
            case.call_and_validate(base_url=server.url, checks=checks)

        check()
    assert "Traceback" not in server.log and "Exception" not in server.log
