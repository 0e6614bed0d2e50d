"""Opening a database, and its transactions."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from hateviz.errors import HatevizError, first_line, quoted
from hateviz.store import tables

Transaction = sa.Connection

_PATIENCE = 600
"""Seconds that a writer waits its turn: longer than the largest import takes."""
_MIGRATIONS = Path(__file__).parent / "migrations"


class StoreError(HatevizError):
    """The database failed, so the same request may work later."""


class DeletedError(HatevizError):
    """A dataset or a run went while somebody was working on it."""

    def __init__(self, kind: str, name: str = "") -> None:
        what = f"{kind} {quoted(name)}" if name else kind
        causes = "has been deleted meanwhile" + (", or has lost a split" if kind == "dataset" else "")
        super().__init__(f"The {what} {causes}. Start again.")


def check_exists(tx: Transaction, table: sa.Table, number: int) -> None:
    """For a read that came back short: that may be because its dataset or run has gone."""
    if tx.scalar(sa.select(table.c.id).where(table.c.id == number)) is None:
        raise DeletedError(table.name.removesuffix("s"))


def _has_lost_its_owner(error: BaseException | None) -> bool:
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None)
    return code in ("SQLITE_CONSTRAINT_FOREIGNKEY", "23503")


def insert_into(tx: Transaction, table: sa.Table) -> Any:
    """An insert that knows ON CONFLICT."""
    return import_module(f"sqlalchemy.dialects.{tx.dialect.name}").insert(table)


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(url, connect_args={"timeout": _PATIENCE, "isolation_level": None}, max_overflow=-1)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        # FULL, so that an acknowledged label survives a power cut; secure, so that a purge erases.
        connection.executescript("PRAGMA foreign_keys=ON; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON")

    return engine


def _postgres_engine(url: sa.URL) -> sa.Engine:
    try:
        options = {"connect_timeout": 10, "client_encoding": "utf8"}
        return sa.create_engine(
            url.set(drivername="postgresql+psycopg"), connect_args=options, pool_pre_ping=True, max_overflow=40
        )
    except ImportError as error:
        raise HatevizError("PostgreSQL needs its driver. Run: pip install 'psycopg[binary]'") from error


class Database:
    def __init__(self, location: Path | str) -> None:
        """A path is a SQLite file; a text is a PostgreSQL URL."""
        self.file = location if isinstance(location, Path) else None
        if self.file:
            self._engine = _sqlite_engine(sa.URL.create("sqlite", database=str(self.file)))
            return
        try:
            url = sa.make_url(str(location))
        except (sa.exc.ArgumentError, ValueError):
            url = None
        if url is None or not url.drivername.startswith("postgres"):
            raise HatevizError("That is not a PostgreSQL URL. Write it as postgresql://USER:PASSWORD@HOST/DATABASE.")
        self._engine = _postgres_engine(url)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _connected(self) -> Iterator[Transaction]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            if _has_lost_its_owner(error.orig):
                raise DeletedError("dataset or run") from error
            if isinstance(error, sa.exc.IntegrityError | sa.exc.ProgrammingError):
                raise
            cause = first_line(error.orig or error)
            if "malformed" in cause or "not a database" in cause:
                fix = "Restore a backup into a new workspace."
            else:
                fix = "Check the folder's free space and permissions." if self.file else "Check the server and the URL."
            raise StoreError(f"The database {self.file or 'server'} failed: {cause}.\n{fix}") from error

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """Sees one moment throughout, and never waits for a writer."""
        with self._connected() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Lands whole or not at all."""
        with self._connected() as connection:
            if self.file:  # a reader that turns writer is refused at once, so the lock comes first
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def format_version(self) -> int:
        """0 for an empty database. A newer one is refused untouched."""
        with self.read() as tx:
            if not sa.inspect(tx).has_table(tables.VERSION_TABLE):
                return 0
            version = int(tx.scalar(sa.text(f"SELECT version_num FROM {tables.VERSION_TABLE}")) or 0)
        if version > tables.FORMAT_VERSION:
            raise HatevizError(
                f"This workspace has format {version}, and this hateviz reads up to {tables.FORMAT_VERSION}. "
                "Upgrade hateviz."
            )
        return version

    def migrate(self) -> None:
        from alembic import command, config  # slow to import, and rarely needed

        if self.file:
            self.use_write_ahead_log()
        settings = config.Config()
        settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        with self.write() as tx:
            if not self.file:
                tx.execute(sa.select(sa.func.pg_advisory_xact_lock(tables.FORMAT_VERSION)))
            settings.attributes["connection"] = tx
            command.upgrade(settings, "head")

    def use_write_ahead_log(self) -> None:
        # SQLite does not wait for this one lock, and several processes may make the workspace at once.
        with self._connected() as connection:
            for _ in range(100):
                with suppress(sa.exc.OperationalError):
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                    return
                time.sleep(0.05)
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    def scrub(self) -> None:
        """Drop the old versions of rows that the database still holds on disk."""
        with self._connected() as connection:
            if self.file:
                connection.exec_driver_sql("VACUUM")  # secure_delete misses copies that a page split left behind
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    raise StoreError("The text is erased, but a reader still holds it on disk. Purge the rows again.")
            else:
                alone = connection.execution_options(isolation_level="AUTOCOMMIT")
                alone.exec_driver_sql("VACUUM FULL rows, dataset_arrays, documents, label_events, jobs")
