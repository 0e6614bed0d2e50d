"""Starting Streamlit with hateviz's settings, wherever the package is installed."""

import json
import os
import socket
import sys
import threading
import time
import tomllib
import webbrowser
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from hateviz.cli.common import WorkspaceLocation
from hateviz.errors import HatevizError, first_line
from hateviz.formats.files import existing_file
from hateviz.places import SHIPPED
from hateviz.ui.state.access import check_sign_in, is_loopback
from hateviz.workspace.storage import Storage

_USUAL_PORTS = range(8501, 8600)


def _flags(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flags(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield from (f"--{prefix}{key}={item}" for item in value)
        else:
            yield f"--{prefix}{key}={value if isinstance(value, str) else json.dumps(value)}"


def _free_port(address: str, port: int | None) -> int:
    for candidate in [port] if port else _USUAL_PORTS:
        try:
            with socket.create_server(
                (address, candidate), family=socket.AF_INET6 if ":" in address else socket.AF_INET
            ):
                return candidate
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else first_line(error)
    raise HatevizError(
        f"The app cannot listen on {address}, port {candidate}: {cause}. Choose another --port or --address."
    )


def _open_browser(address: str, port: int) -> None:
    for _ in range(100):
        time.sleep(0.2)
        with suppress(OSError), socket.create_connection((address, port), timeout=1):
            webbrowser.open(f"http://localhost:{port}")
            return


def serve(
    place: WorkspaceLocation, address: str, port: int | None, sign_in: Path | None, waived: bool, browser: bool
) -> None:
    if not is_loopback(address) and not (sign_in or waived):
        raise HatevizError(
            f"On {address}, anybody on the network could read and change this workspace.\n"
            "Set up sign-in and give --sign-in FILE, or waive it with --no-sign-in."
        )
    settings = tomllib.loads((SHIPPED / ".streamlit" / "config.toml").read_text(encoding="utf-8"))
    if sign_in:
        try:
            check_sign_in(tomllib.loads(existing_file(sign_in).read_text(encoding="utf-8-sig")))
        except (tomllib.TOMLDecodeError, UnicodeError) as error:
            raise HatevizError(f"{sign_in.name} is not TOML: {first_line(error)}. Mend it.") from error
        settings["secrets"] = {"files": str(sign_in.resolve())}
    port = _free_port(address, port)
    settings["server"] |= {"address": address, "port": port}
    if sign_in or waived:  # a server is reached under names that only its owner knows
        settings["server"]["allowedHosts"] = ["*"]
    storage = Storage(place.folder, place.database)
    storage.db.close()
    os.environ.update(HATEVIZ_WORKSPACE=str(storage.folder), HATEVIZ_DATABASE_URL=storage.database_url or "")
    # On a Linux without a display, Python would start a text browser in this terminal.
    if (
        browser
        and is_loopback(address)
        and (sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    ):
        threading.Thread(target=_open_browser, args=(address, port), daemon=True).start()

    from streamlit.web.cli import main

    main(["run", str(SHIPPED / "app.py"), *_flags(settings)], prog_name="streamlit")
