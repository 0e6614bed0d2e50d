"""Widgets, charts and page sections. Users' text reaches the browser only through `markup`."""
