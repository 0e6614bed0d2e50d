"""The schema. A change here needs a migration and a new format version; a test compares the two."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, LargeBinary, Table

FORMAT_VERSION = 1
VERSION_TABLE = "format_version"


class Text(sa.TypeDecorator[str]):
    """Any text. PostgreSQL cannot hold a NUL, so there it is written behind a noncharacter."""

    impl = sa.Text
    cache_ok = True

    def bind_processor(self, dialect: sa.Dialect) -> Any:
        if dialect.name == "sqlite":
            return None
        return lambda text: text and text.replace("\uffff", "\uffff1").replace("\0", "\uffff0")

    def result_processor(self, dialect: sa.Dialect, coltype: Any) -> Any:
        if dialect.name == "sqlite":
            return None
        return lambda text: text and text.replace("\uffff0", "\0").replace("\uffff1", "\uffff")


metadata = sa.MetaData()


def _column(name: str, kind: Any, key: bool = False) -> Column[Any]:
    return Column(name, kind, primary_key=key, nullable=False, autoincrement=False)


def _owner(table: str, key: bool = False) -> Column[int]:
    target = sa.ForeignKey(f"{table}s.id", ondelete="CASCADE")
    return Column(f"{table}_id", Integer, target, primary_key=key, nullable=False)


def _numbered(name: str, *parts: Any) -> Table:
    """Ids are never used twice, so a cache cannot take a new thing for a deleted one."""
    return Table(name, metadata, Column("id", Integer, primary_key=True), *parts, sqlite_autoincrement=True)


def _arrays(owner: str) -> Table:
    columns = _column("name", Text, key=True), _column("piece", Integer, key=True), _column("data", LargeBinary)
    return Table(f"{owner}_arrays", metadata, _owner(owner, key=True), *columns)


datasets: Table = _numbered(
    "datasets",
    Column("name", Text, nullable=False, unique=True),
    _column("about", Text),
    _column("splits", JSON),
    _column("revision", Integer),
    _column("label_version", Integer),
)
tasks: Table = _numbered(
    "tasks",
    _owner("dataset"),
    _column("definition", JSON),
    _column("meanings", JSON),
    _column("respelled", JSON),
    _column("hidden", Boolean),
)
sources: Table = Table(
    "sources", metadata, _owner("dataset", key=True), _column("start", Integer, key=True), _column("definition", JSON)
)
rows: Table = Table(
    "rows",
    metadata,
    _owner("dataset", key=True),
    _column("position", Integer, key=True),
    _column("uid", Text),
    _column("text", Text),
    _column("cells", Text),
    Index("rows_by_uid", "dataset_id", "uid"),
)
dataset_arrays: Table = _arrays("dataset")

actions: Table = Table(
    "actions",
    metadata,
    _owner("dataset", key=True),
    _column("version", Integer, key=True),
    _column("annotator", Text),
    _column("how", Text),
    _column("time", Double),
    _column("undone", Boolean),
    Column("undoes", Integer),
    Column("token", Text),
    Index("actions_by_token", "dataset_id", "token", unique=True),
)
label_events: Table = _numbered(
    "label_events",
    _owner("dataset"),
    _column("version", Integer),
    _column("position", Integer),
    Column("task_id", Integer),
    Column("label", Integer),
    Column("before", Integer),
    _column("note", Text),
    Index("events_by_row", "dataset_id", "position"),
    Index("events_by_version", "dataset_id", "version"),
)
current_labels: Table = Table(
    "current_labels",
    metadata,
    _owner("dataset", key=True),
    _column("position", Integer, key=True),
    _column("task_id", Integer, key=True),
    _column("label", Integer),
    _column("answered", Boolean),
    _column("version", Integer),
    Index("labels_by_version", "dataset_id", "version"),
)
claims: Table = Table(
    "claims",
    metadata,
    _owner("dataset", key=True),
    _column("annotator", Text, key=True),
    _column("positions", JSON),
    _column("until", Double),
)

runs: Table = _numbered(
    "runs",
    _owner("dataset"),
    Column("name", Text, nullable=False, unique=True),
    _column("created", Double),
    _column("revision", Integer),
    _column("definition", JSON),
    _column("routes", JSON),
)
run_arrays: Table = _arrays("run")

documents: Table = Table(
    "documents",
    metadata,
    _owner("dataset", key=True),
    _column("kind", Text, key=True),
    _column("name", Text, key=True),
    _column("stamp", Text),
    _column("content", LargeBinary),
)
jobs: Table = _numbered(
    "jobs",
    _column("kind", Text),
    _column("title", Text),
    _column("arguments", JSON),
    _column("state", Text),
    _column("created", Double),
    Column("process", JSON),
    _column("fraction", Double),
    _column("message", Text),
    _column("curve", JSON),
    Column("result", JSON),
)
