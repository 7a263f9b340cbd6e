"""Runs inside a backend, and tries its tangram module."""

import time
from datetime import datetime

import tangram
from tangram._timing import due_after


def refusal(call, *args, **named):
    try:
        call(*args, **named)
    except tangram.ActionError as error:
        return error.code
    return None


def next_cron(line, now, zone="UTC"):
    return due_after({"cron": line, "timezone": zone}, datetime.fromisoformat(now)).isoformat()[:16]


def run():
    invoke, schedules = tangram.actions.invoke, tangram.schedules
    assert invoke("Todo", "Create", {"title": "mine"})["title"] == "mine"
    assert refusal(invoke, "Todo", "Create", {"title": ""}) == "action_failed"
    assert refusal(invoke, "Todo", "Delete", {"id": 1}) == "confirmation_required_unattended"
    assert refusal(tangram.storage.get, "key") == "unsupported_requirement"

    sent = tangram.notifications.send(["ada"], "Hello", "There", dedupe_key="k")
    assert tangram.notifications.send(["ada"], "Hello", "There", dedupe_key="k") == sent | {"deduped": True}
    assert [row["account_id"] for row in tangram.notifications.list()] == ["ada"]

    assert next_cron("*/20 9-17 * * 1-5", "2027-01-01T17:40Z") == "2027-01-04T09:00"
    assert next_cron("0 0 13 * 7", "2027-01-01T00:00Z") == "2027-01-03T00:00"
    assert next_cron("0 0 29 2 *", "2027-01-01T00:00Z") == "2028-02-29T00:00"
    assert refusal(schedules.create, "bad", "Todo", "Create", cron="60 * * * *") == "invalid_request"
    assert refusal(schedules.create, "bad", "Todo", "Delete", every="1h") == "confirmation_required_unattended"
    schedules.create("hourly", "Todo", "Create", {"title": "timed"}, every="1h")
    while not any("finished" in run for run in schedules.runs("hourly")):
        time.sleep(0.05)
    assert [run["status"] for run in schedules.runs("hourly")] == ["succeeded"]
    assert schedules.pause("hourly")["state"] == "paused"
    assert schedules.delete("hourly")["every"] == "1h"
    assert schedules.list() == []
    return "checked"
