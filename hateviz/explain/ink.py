"""What the figures share."""

import re
from html import escape

TOWARDS, AWAY, LOOKED, COUPLED, NEUTRAL = "178,24,43", "33,102,172", "27,158,119", "111,91,181", "128,136,148"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def escaped(value: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", value))


def svg_label(x: float, y: float, text: str, more: str = "") -> str:
    font = 'font-size="12" font-family="Helvetica,Arial,sans-serif"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {font} {more}>{escaped(text)}</text>'
