"""What no vector can say about a wait: how long it sleeps, how it is cancelled, and that a gateway refuses one."""

import asyncio
from pathlib import Path

import pytest
from test_conformance import Script, table_of

from tangram_runtime import Gateway, Policy, TangramError
from tangram_runtime.client import AwaitingClient, BlockingClient

JOBS = table_of(Path(__file__).parents[2] / "conformance/tables/jobs.json", None)
ACCEPTED = {"status": 202, "headers": {"Location": "/tasks/1"}}


def test_pauses_grow_unless_the_server_asks_for_more() -> None:
    script, pauses = Script([ACCEPTED] * 3 + [{"status": 202, "headers": {"Retry-After": "40"}}] + [ACCEPTED] * 7), []
    script.sleep = pauses.append
    BlockingClient(JOBS, script, {"policy": Policy.allow_all()}).call_and_wait("createImport")
    assert pauses[:4] == [0.5, 0.75, 1.125, 40]
    assert pauses[-2:] == [15, 15]


def test_a_cancelled_wait_sends_no_more() -> None:
    script = Script([ACCEPTED])
    script.sleep = asyncio.sleep
    client = AwaitingClient(JOBS, script, {"policy": Policy.allow_all(), "poll_interval": 3600})
    with pytest.raises(asyncio.TimeoutError):
        asyncio.run(asyncio.wait_for(client.call_and_wait("createImport"), 0.05))
    assert len(script.requests) == 1


def test_a_gateway_refuses_before_the_start() -> None:
    script = Script([])
    with pytest.raises(TangramError, match="not started: a gateway does not poll"):
        BlockingClient(JOBS, script, {"transport": Gateway("https://gateway.test", "token")}).call_and_wait(
            "createImport"
        )
    assert not script.requests
