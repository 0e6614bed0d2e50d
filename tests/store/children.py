"""Work for other processes. They are forked from one that has done the slow imports, so each starts at once."""

import itertools
import multiprocessing
import os
import sys
from pathlib import Path

from hateviz import Workspace
from hateviz.cli import app, run_command
from tests.support import answers

CONTEXT = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
CONTEXT.set_forkserver_preload([__name__, "alembic.command", "hateviz.models.recipes.linear", "sklearn.linear_model"])


def start(work, *arguments):
    child = CONTEXT.Process(target=work, args=arguments, daemon=True)
    child.start()
    return child


def exit_codes(children):
    for child in children:
        child.join()
    return [child.exitcode for child in children]


def repeat_forever(folder, work, tag, acknowledge):
    workspace = Workspace(folder)
    for n in itertools.count():
        name = f"{tag}-{n}"
        if work == "import":
            workspace.import_data(name, folder / "big.csv")
        elif work == "relabel":
            labels = answers(**{f"p{i}": ["rude", "not-rude"][n % 2] for i in range(300)})
            workspace.relabel("big", labels.assign(note=name))
        elif work == "train":
            workspace.train("posts", name=name)
        else:
            workspace.export("big", folder / "out.csv")
        acknowledge.send(name)


def run_on_a_full_disk(arguments, errors):
    import resource

    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))
    with Path(errors).open("w") as sys.stderr:
        sys.exit(run_command(app, list(map(str, arguments))))


def label_one_by_one(folder, database, me, together):
    workspace = Workspace(folder, database=database)
    together.wait()
    for n in range(25):
        workspace.relabel("posts", answers(**{f"p{25 * me + n}": ["not-rude", "rude"][me % 2]}), annotator=f"w{me}")


def open_workspace(folder, database, together):
    together.wait()
    Workspace(folder, database=database).close()


def die_during_a_backup(folder, target):
    Workspace(folder, progress=lambda *_: os._exit(9)).backup(target)
