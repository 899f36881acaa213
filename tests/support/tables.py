"""Five points in a row, as text files and workbooks."""

import zipfile
from xml.sax.saxutils import escape

import pytest

from .definitions import B

B_DISTANCES = [1, 1, 2, 4, 13]
IN_METRES = pytest.approx([distance * 111.3195 for distance in B_DISTANCES], rel=1e-5)


def table(folder, header="id,lon,lat", row="{n:03},{x},0", name="t.csv", more=(), **options):
    lines = [header, *(row.format(n=n, x=x / 1000, east=500_000 + x) for n, x in enumerate(B)), *more, ""]
    (folder / name).write_bytes(options.get("newline", "\n").join(lines).encode(options.get("encoding", "utf-8")))
    return folder / name


def workbook(path, from_1904=False, **sheets):
    """An .xlsx or .ods file with these rows, cell for cell. GDAL's writer could put no title above a header.

    In an .xlsx file, a cell may be a number with its format.
    """
    parts = _xlsx_parts(sheets, from_1904) if path.suffix == ".xlsx" else _ods_parts(sheets)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return path


def _xlsx_parts(sheets, from_1904):
    formats = ["General"]

    def cell(value, place):
        if isinstance(value, tuple):
            formats.append(value[1])
            return f'<c r="{place}" s="{len(formats) - 1}"><v>{value[0]}</v></c>'
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return "" if value is None else f'<c r="{place}"><v>{value}</v></c>'

    def row(values, number):
        cells = "".join(cell(value, f"{chr(65 + column)}{number}") for column, value in enumerate(values))
        return f'<row r="{number}">{cells}</row>' if cells else ""

    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
    listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    links = "".join(f'<Relationship Id="{name}" Type="x/worksheet" Target="{name}.xml"/>' for name in sheets)
    settings = f'<workbookPr date1904="{from_1904:d}"/>'
    parts = {
        "[Content_Types].xml": f'<Types><Default Extension="xml" ContentType="{kind}"/></Types>',
        "xl/workbook.xml": f'<workbook xmlns:r="r">{settings}<sheets>{listed}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
    }
    for name, rows in sheets.items():
        data = "".join(row(values, number) for number, values in enumerate(rows, start=1))
        parts[f"xl/{name}.xml"] = f"<worksheet><sheetData>{data}</sheetData></worksheet>"
    codes = "".join(f'<numFmt numFmtId="{164 + n}" formatCode="{code}"/>' for n, code in enumerate(formats))
    styles = "".join(f'<xf numFmtId="{164 + n}"/>' for n in range(len(formats)))
    parts["xl/styles.xml"] = f"<styleSheet><numFmts>{codes}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>"
    return parts


def _ods_parts(sheets):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{escape(value)}</text:p></table:table-cell>'
        number = "" if value is None else f' office:value-type="float" office:value="{value}"'
        return f"<table:table-cell{number}/>"

    def sheet(name, rows):
        data = "".join(f"<table:table-row>{''.join(map(cell, row or [None]))}</table:table-row>" for row in rows)
        return f'<table:table table:name="{name}">{data}</table:table>'

    tables = "".join(sheet(name, rows) for name, rows in sheets.items())
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    return {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "content.xml": f"<office:document-content>{body}</office:document-content>",
    }
