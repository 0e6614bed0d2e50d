"""Run one with `python -m benchmarks.NAME`. Each rewrites its own table in the docs."""
