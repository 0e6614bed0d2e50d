"""The app: `streamlit run app.py`, or `hateviz app`."""

from hateviz.ui.shell import run

run()
