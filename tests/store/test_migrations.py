"""Format versions."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from hateviz import HatevizError, Workspace
from hateviz.store import database as store_database
from hateviz.store import tables
from hateviz.workspace import storage
from hateviz.workspace.storage import Storage


def test_the_migrations_build_the_schema(either, database):
    with Storage(either.path, database).db.read() as tx:
        assert (
            compare_metadata(
                MigrationContext.configure(tx, opts={"version_table": tables.VERSION_TABLE}), tables.metadata
            )
            == []
        )


def test_a_newer_workspace_is_refused_untouched(trained):
    trained.close()
    with closing(sqlite3.connect(file := trained.path / "hateviz.db")) as connection, connection:
        connection.execute("UPDATE format_version SET version_num = '99'")
    before = file.read_bytes()
    with pytest.raises(HatevizError, match="Upgrade hateviz"):
        Workspace(trained.path)
    assert file.read_bytes() == before


def test_a_migration_backs_up_first_and_a_failed_one_changes_nothing(trained, tmp_path, monkeypatch):
    scripts = shutil.copytree(store_database._MIGRATIONS, tmp_path / "migrations")
    now = tables.FORMAT_VERSION
    (scripts / "versions" / "next.py").write_text(
        f"from alembic import op\nrevision, down_revision = '{now + 1}', '{now}'\ndef upgrade():\n    "
        f"op.drop_table('rows')\n    1 / 0\n"
    )
    with monkeypatch.context() as patch:
        patch.setattr(store_database, "_MIGRATIONS", scripts)
        patch.setattr(storage, "FORMAT_VERSION", now + 1)
        with pytest.raises(ZeroDivisionError):
            Workspace(trained.path)
    with closing(sqlite3.connect(trained.path / "backups" / f"format-{now}.db")) as backup:
        assert backup.execute("SELECT count(*) FROM rows").fetchone()[0] == len(trained.rows("posts")) == 380
