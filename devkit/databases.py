"""Throwaway databases, on the servers that tools/servers.sh starts."""

import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import psycopg2
import pymysql

BACKENDS = ("sqlite", "postgresql", "mysql")


def admin_uri(backend: str) -> str | None:
    return os.environ.get(f"TARN_TEST_{backend.upper()}_URI")


@dataclass
class Database:
    backend: str
    uri: str

    def connect(self) -> Any:
        """A DB-API connection that commits each statement."""
        if self.backend == "sqlite":
            return sqlite3.connect(self.uri, isolation_level=None)
        if self.backend == "postgresql":
            connection = psycopg2.connect(self.uri)
            connection.autocommit = True
            return connection
        parts = urlsplit(self.uri)
        return pymysql.connect(
            host=parts.hostname,
            port=parts.port or 3306,
            user=unquote(parts.username or ""),
            password=unquote(parts.password or ""),
            database=parts.path.lstrip("/") or None,
            autocommit=True,
        )

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        with closing(self.connect()) as connection, closing(connection.cursor()) as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall()) if cursor.description else []

    def paimon_options(self, warehouse: str | Path) -> dict[str, str]:
        """The catalog options with which Java Paimon and pypaimon open this database."""
        options = {"metastore": "jdbc", "warehouse": str(warehouse)}
        if self.backend == "sqlite":
            return options | {"uri": f"jdbc:sqlite:{self.uri}"}
        parts = urlsplit(self.uri)
        return options | {
            "uri": f"jdbc:{self.backend}://{parts.hostname}:{parts.port}{parts.path}",
            "jdbc.user": unquote(parts.username or ""),
            "jdbc.password": unquote(parts.password or ""),
        }


@contextmanager
def fresh_database(backend: str, directory: Path) -> Iterator[Database]:
    """An empty database; for SQLite, a path in `directory` that does not exist yet."""
    name = f"tarn_{uuid.uuid4().hex[:16]}"
    if backend == "sqlite":
        yield Database(backend, str(directory / f"{name}.db"))
        return
    server = admin_uri(backend)
    if not server:
        raise RuntimeError(f"there is no {backend} server: see tools/servers.sh")
    admin = Database(backend, server)
    admin.query(f"CREATE DATABASE {name}")
    try:
        yield Database(backend, urlsplit(server)._replace(path=f"/{name}").geturl())
    finally:
        admin.query(f"DROP DATABASE {name}" + (" WITH (FORCE)" if backend == "postgresql" else ""))
