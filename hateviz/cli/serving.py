"""Starting Streamlit with hateviz's settings, wherever the package is installed."""

import os
import signal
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
from hateviz.places import SHIPPED, given_path
from hateviz.ui.state.access import is_loopback
from hateviz.workspace.storage import Storage

_USUAL_PORTS = range(8501, 8600)


def _dotted(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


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


def _open_browser(address: str, port: int, home: str) -> None:
    for _ in range(100):
        time.sleep(0.2)
        with suppress(OSError), socket.create_connection((address, port), timeout=1):
            webbrowser.open(home)
            return


def _gate(sign_in: Path, port: int) -> tuple[str, list[Any], dict[str, Any]]:
    try:
        from hateviz.ui.sign_in.gate import in_front
    except ImportError as error:
        raise HatevizError(f'Sign-in needs {error.name}. Install it with: pip install ".[team]"') from error
    return in_front(given_path(sign_in).absolute(), port)


def serve(
    place: WorkspaceLocation, address: str, port: int | None, sign_in: Path | None, waived: bool, browser: bool
) -> None:
    if not is_loopback(address) and not (sign_in or waived):
        raise HatevizError(
            f"On {address}, anybody on the network could read and change this workspace.\n"
            "Set up sign-in and give --sign-in FILE, or waive it with --no-sign-in."
        )
    port = _free_port(address, port)
    local = f"http://{f'[{address}]' if ':' in address else address}:{port}"
    home, middleware, of_sign_in = _gate(sign_in, port) if sign_in else (local, [], {})
    settings = dict(_dotted(tomllib.loads((SHIPPED / ".streamlit" / "config.toml").read_text(encoding="utf-8"))))
    # To print its welcome for a shared server, Streamlit would ask an outside service for this machine's address.
    settings |= {"server.address": address, "server.port": port, "logger.hideWelcomeMessage": True, **of_sign_in}
    if sign_in or waived:  # a server is reached under names that only its owner knows
        settings["server.allowedHosts"] = ["*"]
    storage = Storage(place.folder, place.database)
    storage.close()
    os.environ.update(HATEVIZ_WORKSPACE=str(storage.folder), HATEVIZ_DATABASE_URL=storage.database_url or "")
    # On a Linux without a display, Python would start a text browser in this terminal.
    has_display = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if browser and is_loopback(address) and has_display:
        threading.Thread(target=_open_browser, args=(address, port, home), daemon=True).start()

    import streamlit as st

    print(f"hateviz is at {home}{', behind sign-in' if sign_in else ''}. Stop it with Ctrl+C.", flush=True)
    sys.argv = [str(SHIPPED / "app.py")]  # Streamlit puts this file's folder first on the import path
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        st.App(SHIPPED / "app.py", middleware=middleware).run(config=settings)
