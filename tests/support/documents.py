"""Builds unusual PDFs, Word files, pictures and ZIPs."""

from io import BytesIO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from PIL import Image, ImageDraw

from benchmarks.support.pdfs import assemble, stream

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def one_page_pdf(page_keys, *further_objects, catalogue_keys=b"", trailer=b""):
    """Return a PDF whose page has these keys. The further objects are numbered from 4."""
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R %s >>" % catalogue_keys,
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] %s >>" % page_keys,
    ]
    return assemble([*objects, *further_objects], trailer)


def locked_pdf():
    """Return a PDF that no password opens."""
    secrets = b"/O <%s> /U <%s>" % (b"11" * 32, b"22" * 32)
    encryption = b"<< /Filter /Standard /V 1 /R 2 /P -4 %s >>" % secrets
    return one_page_pdf(b"", encryption, trailer=b"/Encrypt 4 0 R /ID [<00> <00>]")


def endless_pdf():
    """Return a small PDF whose page is a group of ten groups of ten groups, and so on: 10¹⁴ in all."""
    groups = [
        stream(
            b"/Next Do " * 10, b"/Subtype /Form /BBox [0 0 9 9] /Resources << /XObject << /Next %d 0 R >> >>" % number
        )
        for number in range(6, 20)
    ]
    last = stream(b"", b"/Subtype /Form /BBox [0 0 9 9]")
    return one_page_pdf(
        b"/Resources << /XObject << /Next 5 0 R >> >> /Contents 4 0 R", stream(b"/Next Do"), *groups, last
    )


def paragraph(text):
    return f'<w:p><w:r><w:t xml:space="preserve">{escape(text)}</w:t></w:r></w:p>'


def table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def docx(body, header=""):
    """Return a Word file with this XML as its body, and this text in its header."""
    package = "http://schemas.openxmlformats.org/package/2006"
    kinds = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    section = f'<w:sectPr><w:headerReference xmlns:r="{RELATIONS}" w:type="default" r:id="r1"/></w:sectPr>'

    def relate(kind, target):
        relation = f'<Relationship Id="r1" Type="{RELATIONS}/{kind}" Target="{target}"/>'
        return f'<Relationships xmlns="{package}/relationships">{relation}</Relationships>'

    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{package}/content-types">'
            '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Override PartName="/word/document.xml" ContentType="{kinds}.document.main+xml"/>'
            f'<Override PartName="/word/header1.xml" ContentType="{kinds}.header+xml"/></Types>',
            "_rels/.rels": relate("officeDocument", "word/document.xml"),
            "word/_rels/document.xml.rels": relate("header", "header1.xml"),
            "word/document.xml": f"<w:document {WORD}><w:body>{body}{section}</w:body></w:document>",
            "word/header1.xml": f"<w:hdr {WORD}>{paragraph(header)}</w:hdr>",
        }
    )


def picture(kind="PNG", size=(300, 200), text="MANDADO", mode="RGB", **options):
    image = Image.new(mode, size, "white")
    ImageDraw.Draw(image).text((10, 10), text, fill="black")
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def zipped(files, method=ZIP_DEFLATED):
    """Return a ZIP of these contents, by path."""
    file = BytesIO()
    with ZipFile(file, "w", method) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return file.getvalue()
