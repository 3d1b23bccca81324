"""The elements of a page that runs no script and loads nothing."""

import base64
from collections.abc import Iterable
from html import escape

from pytsvm.report._pictures import Picture
from pytsvm.report._table import Table

# Should any text slip through unescaped, the browser still runs and fetches nothing.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       max-width: 72rem; margin: 1.2rem auto 3rem; padding: 0 1.2rem; overflow-wrap: anywhere }
h1 { font-size: 1.4rem; line-height: 1.25; margin: 0 0 0.7rem }
h2 { font-size: 1.15rem; margin: 2rem 0 0.4rem; break-after: avoid }
.verdict { font-size: 1.25rem; font-weight: 700; color: #a11616; border: 3px solid;
           background: #fde9e7; margin: 0 0 0.5rem; padding: 0.5rem 1rem }
.claim { font-size: 1.1rem; background: #eef4fa; border-left: 5px solid #1f77b4; margin: 0;
         padding: 0.7rem 1rem }
.claim:has(~ .warning), .verdict ~ .claim { font-size: 1rem; background: #eee; border-color: #777 }
.warning, .spot { background: #fff4d6; border-left: 5px solid #c77700; margin: 0.3rem 0 0;
                  padding: 0.3rem 1rem }
.warning::before { content: "Warning: "; font-weight: 700 }
.spot::before { content: "Weak spot: "; font-weight: 700 }
.beside { display: flex; flex-wrap: wrap; gap: 0 2.5rem }
.beside section { flex: 0 1 min-content; min-width: min(20rem, 100%); max-width: 100% }
.beside h2 { font-size: 1rem; margin: 0.9rem 0 0.2rem }
.scroll { overflow: auto }
@media screen { .beside .scroll { max-height: 17rem } }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: 0.2rem 0.9rem 0.2rem 0.3rem;
         border-bottom: 1px solid #ddd; overflow-wrap: break-word }
.beside td, .beside th { white-space: nowrap }
.facts th { white-space: nowrap }
.facts td { overflow-wrap: anywhere }
.bad { color: #a11616; background: #fde9e7 }
.signature td { width: 14rem; height: 2.6rem; border-bottom: 1px solid #555 }
.signature th { vertical-align: bottom; border: 0 }
.signature { margin-top: 1.5rem; break-inside: avoid }
@media print { body { font-size: 11px; margin: 0 } .scroll { overflow: visible } }
figure { margin: 0; max-width: 54rem; break-inside: avoid }
img { width: 100% }
figcaption, .note { color: #555; font-size: 0.85rem; margin: 0.3rem 0 0; max-width: 54rem }
"""
SIGNATURE = (
    '<table class="signature"><tr><th>Reviewed by</th><td></td><th>Date</th><td></td>'
    "<th>Signature</th><td></td></tr></table>"
)


def document(title: str, parts: Iterable[str]) -> str:
    head = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        text("title", title),
        f"<style>{_STYLE}</style>\n</head>\n<body>",
        text("h1", title),
    ]
    return "\n".join([*head, *parts, "</body>\n</html>\n"])


def text(tag: str, content: object, css_class: str = "") -> str:
    """Return an element of text. Whatever comes from a user reaches the page through here."""
    attribute = f' class="{css_class}"' if css_class else ""
    return f"<{tag}{attribute}>{escape(str(content), quote=False)}</{tag}>"


def facts(heading: str, rows: Iterable[tuple[str, str]]) -> str:
    lines = (f"<tr>{text('th', name)}{text('td', content)}</tr>" for name, content in rows)
    return f'{text("h2", heading)}<table class="facts">{"".join(lines)}</table>'


def bullets(heading: str, items: Iterable[str]) -> str:
    return f"{text('h2', heading)}<ul>{''.join(text('li', item) for item in items)}</ul>"


def table(content: Table | None) -> str:
    if content is None:
        return ""
    has_remarks = any(row.remark for row in content.rows)

    def line(tag: str, cells: list[str], remark: str) -> str:
        opening = '<tr class="bad">' if remark else "<tr>"
        shown = [*cells, remark] if has_remarks else cells
        return f"{opening}{''.join(text(tag, cell) for cell in shown)}</tr>"

    parts = [text("h2", content.title)]
    if content.rows:
        lines = [line("th", content.header, "")] if content.header else []
        lines += [line("td", *row) for row in content.rows]
        parts.append(f'<div class="scroll"><table>{"".join(lines)}</table></div>')
    if content.notes:
        parts.append(text("p", " ".join(content.notes), "note"))
    return f"<section>{''.join(parts)}</section>"


def side_by_side(tables: Iterable[Table]) -> str:
    return f'<div class="beside">{"".join(map(table, tables))}</div>'


def figure(picture: Picture) -> str:
    heading, caption, svg = picture
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    image = f'<img alt="{escape(heading)}" src="{source}">'
    return f"{text('h2', heading)}<figure>{image}{text('figcaption', caption)}</figure>"
