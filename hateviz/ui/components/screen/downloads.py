"""Files for the visitor to save."""

import json
import time
from collections.abc import Callable
from typing import Any

from hateviz.progress import Progress
from hateviz.ui.components.screen.actions import Controls, clicked, refusals
from hateviz.ui.components.screen.drawing import component
from hateviz.ui.components.screen.progress import working


def download(
    label: str, file_name: str, make: Callable[[Progress], bytes], controls: Controls = None, **button: Any
) -> None:
    """The file is made on the click, and travels over the page's own connection.

    Streamlit's download button has no progress bar, and gives the file an address that sign-in does not guard.
    """
    if clicked(label, icon=":material/download:", **button):
        with refusals(controls):
            with working("download") as progress:
                content = make(progress)
            heading = json.dumps({"name": file_name, "id": time.time()})
            component("download")(data=heading.encode() + b"\n" + content)
