"""tangram.schedules: calls of the app's own actions at set times, kept in the file that Tangram's SDK uses."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock, Thread
from typing import Any
from uuid import uuid4
from zoneinfo import ZoneInfo

from ._host import ActionError, Actions, call_host
from ._timing import due_after

Record = dict[str, Any]
Records = list[Record]

_RUNS_KEPT = 20
_FAILURES_BEFORE_PAUSE = 5


class Schedules:
    def __init__(self, path: str) -> None:
        self._path, self._lock = Path(path), Lock()

    def create(
        self,
        name: str,
        resource_type: str,
        action: str,
        args: Mapping[str, object] | None = None,
        cron: str | None = None,
        at: str | None = None,
        every: str | None = None,
        timezone: str = "UTC",
    ) -> Record:
        """Adds a schedule, or replaces the one with that name."""
        cadence = {key: value for key, value in {"cron": cron, "at": at, "every": every}.items() if value is not None}
        if len(cadence) != 1 or not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,63}", name):
            raise ActionError("invalid_request", "give a name such as daily-report, and one of cron, at and every")
        target = {"resource_type": resource_type, "action": action, "args": dict(args or {})}
        call_host("/actions/check", target)
        schedule: Record = {"name": name, "timezone": timezone, **target, **cadence}
        _activate(schedule)
        with self._file() as file:
            earlier = file["schedules"].get(name, {"created_at": schedule["updated_at"], "runs": []})
            file["counter"] += 1
            schedule |= {"created_at": earlier["created_at"], "runs": earlier["runs"], "generation": file["counter"]}
            file["schedules"][name] = schedule
        return _public(schedule)

    def list(self) -> Records:
        with self._file() as file:
            return [_public(schedule) for schedule in file["schedules"].values()]

    def delete(self, name: str) -> Record:
        with self._file() as file:
            return _public(file["schedules"].pop(_named(file, name)["name"]))

    def pause(self, name: str) -> Record:
        with self._file() as file:
            schedule = _named(file, name)
            schedule.update(state="paused", updated_at=_now().isoformat())
            return _public(schedule)

    def resume(self, name: str) -> Record:
        with self._file() as file:
            schedule = _named(file, name)
            _activate(schedule)
            return _public(schedule)

    def runs(self, name: str, limit: int = _RUNS_KEPT) -> Records:
        """Returns the latest runs, newest first."""
        with self._file() as file:
            return [*reversed(_named(file, name)["runs"])][:limit]

    def start(self) -> None:
        Thread(target=self._poll, daemon=True).start()

    def _poll(self) -> None:
        while True:
            time.sleep(1)
            while claimed := self._claim():
                self._run(*claimed)

    def _claim(self) -> tuple[Record, Record] | None:
        """Moves a due schedule on before it runs, so that a crash cannot repeat it. Missed times count as one."""
        now = _now()
        with self._file() as file:
            for schedule in file["schedules"].values():
                due = schedule["next_fire"]
                if schedule["state"] != "active" or datetime.fromisoformat(due) > now:
                    continue
                run = {"id": str(uuid4()), "status": "unknown", "scheduled_for": due, "started": now.isoformat()}
                schedule["runs"] = [*schedule["runs"], run][-_RUNS_KEPT:]
                if "at" in schedule:
                    schedule["state"] = "completed"
                else:
                    schedule["next_fire"] = due_after(schedule, now).isoformat()
                return schedule, run
        return None

    def _run(self, claimed: Record, run: Record) -> None:
        try:
            Actions().invoke(claimed["resource_type"], claimed["action"], claimed["args"])
            run["status"] = "succeeded"
        except (ActionError, OSError) as error:
            run.update(status="failed", error=str(error))
        run["finished"] = _now().isoformat()
        with self._file() as file:
            if not (schedule := file["schedules"].get(claimed["name"])):
                return
            schedule["runs"] = [run if kept["id"] == run["id"] else kept for kept in schedule["runs"]]
            schedule["consecutive_failures"] = schedule["consecutive_failures"] + 1 if "error" in run else 0
            if schedule["consecutive_failures"] >= _FAILURES_BEFORE_PAUSE and schedule["state"] == "active":
                schedule["state"] = "autopaused"

    @contextmanager
    def _file(self) -> Iterator[Record]:
        """Yields the file's content, and saves what was changed in it."""
        with self._lock:
            text = self._path.read_bytes() if self._path.exists() else '{"version": 1, "counter": 0, "schedules": {}}'
            content = json.loads(text)
            yield content
            if content != json.loads(text):
                draft = self._path.with_suffix(".tmp")
                draft.write_text(json.dumps(content))
                draft.replace(self._path)


def _now() -> datetime:
    return datetime.now(UTC)


def _activate(schedule: Record) -> None:
    now = _now()
    try:
        ZoneInfo(schedule["timezone"])
        due = due_after(schedule, now)
    except (ValueError, KeyError, OverflowError) as error:
        raise ActionError("invalid_request", str(error)) from None
    first = now if "every" in schedule else due
    schedule.update(state="active", consecutive_failures=0, next_fire=first.isoformat(), updated_at=now.isoformat())


def _named(file: Record, name: str) -> Record:
    schedule: Record | None = file["schedules"].get(name)
    if schedule is None:
        raise ActionError("not_found", f"there is no schedule {name!r}")
    return schedule


def _public(schedule: Record) -> Record:
    return {key: value for key, value in schedule.items() if key not in {"runs", "generation"}}
