"""The app: `streamlit run app.py`, or `hateviz app`."""

from hateviz.ui.app.shell import run

run()
