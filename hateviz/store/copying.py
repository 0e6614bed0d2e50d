"""One database into another, for backups and for the move to PostgreSQL."""

import sqlite3
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from hateviz.errors import HatevizError
from hateviz.progress import SILENT, Progress
from hateviz.store import tables
from hateviz.store.database import Database, Transaction

_BATCH = 5000


def snapshot(source: Database, target: Path, progress: Progress = SILENT) -> None:
    """A SQLite file of one moment, in the source's format, whoever is writing meanwhile."""
    if source.file:
        with source.read() as tx, closing(sqlite3.connect(target)) as copy:
            try:
                tx.connection.backup(copy)
            except sqlite3.OperationalError as error:
                raise OSError(str(error)) from error
        return
    with closing(Database(target)) as database, source.read() as old, database.write() as new:
        schema = sa.MetaData()
        schema.reflect(old)
        for table in schema.tables.values():
            table.dialect_kwargs["sqlite_autoincrement"] = "id" in table.c
            for column in table.columns:
                generic = column.type.as_generic()
                column.type = tables.Text() if isinstance(generic, sa.Text) else generic
                column.server_default = None
        schema.create_all(new)
        _copy_tables(schema, old, new, progress)


def copy_database(source: Database, target: Database, progress: Progress = SILENT) -> None:
    target.format_version()
    target.migrate()
    with source.read() as old, target.write() as new:
        if any(new.scalar(sa.select(sa.func.count()).select_from(t)) for t in (tables.datasets, tables.jobs)):
            raise HatevizError("That database already holds a workspace. Give an empty one.")
        _copy_tables(tables.metadata, old, new, progress)
        for name, table in tables.metadata.tables.items():
            if "id" in table.c and not target.file:
                following = sa.select(sa.func.coalesce(sa.func.max(table.c.id), 0) + 1).scalar_subquery()
                new.execute(sa.select(sa.func.setval(sa.func.pg_get_serial_sequence(name, "id"), following, False)))


def _copy_tables(metadata: sa.MetaData, old: Transaction, new: Transaction, progress: Progress) -> None:
    for index, table in enumerate(metadata.sorted_tables):
        progress(index / len(metadata.tables), f"Copying {table.name}")
        size = 1 if any(isinstance(column.type, sa.LargeBinary) for column in table.columns) else _BATCH
        for batch in old.execute(table.select().execution_options(yield_per=size)).mappings().partitions():
            new.execute(table.insert(), [dict(row) for row in batch])
