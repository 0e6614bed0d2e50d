"""What `Workspace` returns and the commands print, with a module for each module of `api`.

Each result is a `TypedDict`: an editor and mypy see its keys, and at run time it is a plain dict.
"""
