"""tangram.db: the app's own PostgreSQL."""

from __future__ import annotations

import atexit
import os
from collections.abc import Mapping, Sequence
from threading import Lock
from typing import Any

Parameters = Mapping[str, object] | Sequence[object] | None


class Database:
    """Runs each statement in a transaction of its own."""

    def __init__(self) -> None:
        self._opening = Lock()
        self._pool: Any = None

    def query(self, sql: str, params: Parameters = None) -> list[dict[str, Any]]:
        """Returns the rows, each by column name."""
        with self._connection() as connection:
            cursor = connection.execute(sql, params or {})
            return list(cursor) if cursor.description else []

    def execute(self, sql: str, params: Parameters = None) -> int:
        """Returns how many rows changed."""
        with self._connection() as connection:
            return int(connection.execute(sql, params or {}).rowcount)

    def _connection(self) -> Any:
        with self._opening:
            if self._pool is None:
                self._pool = _open_pool()
        return self._pool.connection()


def _open_pool() -> Any:
    from psycopg.rows import dict_row
    from psycopg_pool import ConnectionPool

    if "TANGRAM_DB_HOST" not in os.environ:
        raise RuntimeError("this app has no database; add an infra.PostgresqlDatabaseClaim to dependencies.pkl")
    names = {"host": "HOST", "port": "PORT", "dbname": "NAME", "user": "USER", "password": "PASSWORD"}
    address = {key: os.environ[f"TANGRAM_DB_{name}"] for key, name in names.items()}
    pool = ConnectionPool(kwargs={**address, "row_factory": dict_row}, min_size=0, max_size=4, open=True)
    atexit.register(pool.close)
    return pool
