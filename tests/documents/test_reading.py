"""What is found in each kind of file, and which files are refused. A real worker process reads them."""

from email.message import EmailMessage
from io import BytesIO

import pytest
from PIL import ExifTags, Image

from benchmarks.support.pdfs import SCANNED, pdf, text_at
from curator_flask.documents import formats
from curator_flask.documents.formats import UnreadableError
from curator_flask.documents.reader import Reader, draw_pages
from curator_flask.i18n.translate import translate_message
from tests.support.documents import docx, endless_pdf, locked_pdf, one_page_pdf, paragraph, picture, table, zipped


@pytest.fixture(scope="module")
def reader():
    with Reader() as reader:
        yield reader


def refusal(reader, name, data):
    with pytest.raises(UnreadableError) as caught:
        reader.read(name, data)
    return translate_message(caught.value)


def drawn(data, media_type, pages=(0,), max_side=8000):
    return [Image.open(BytesIO(image.data)) for image in draw_pages(data, media_type, pages, max_side)]


def test_pdf_gives_the_text_of_every_page(reader):
    document = reader.read("a.PDF", pdf("Ofício nº 1\nR$ 1.500,00", "Segunda página"))
    assert (document.text, document.page_count) == ("Ofício nº 1\nR$ 1.500,00\n\nSegunda página", 2)
    assert not document.is_scan


@pytest.mark.parametrize(
    ("page", "is_scan"),
    [
        (SCANNED, True),
        (SCANNED + text_at("Assinado digitalmente", top=20), True),
        (SCANNED + text_at("Texto reconhecido", top=500), False),
        (text_at("Página 2 de 2", top=20), False),
    ],
    ids=["picture", "picture with a court's stamp", "picture with its text", "page with only a footer"],
)
def test_one_scanned_page_makes_a_scan(reader, page, is_scan):
    assert reader.read("a.pdf", pdf("Capa", page)).is_scan == is_scan


def test_what_was_typed_into_a_pdf_form_is_part_of_its_text(reader):
    field = b"<< /Type /Annot /Subtype /Widget /FT /Tx /T (Valor) /V (1.500,00) /Rect [80 500 300 520] /P 3 0 R >>"
    form = one_page_pdf(b"/Annots [4 0 R]", field, catalogue_keys=b"/AcroForm << /Fields [4 0 R] >>")
    assert reader.read("a.pdf", form).text == "Valor: 1.500,00"


def test_word_file_keeps_its_header_tables_and_insertions_and_drops_deletions(reader):
    changes = (
        "<w:p><w:del><w:r><w:delText>dez</w:delText></w:r></w:del><w:ins><w:r><w:t>vinte</w:t></w:r></w:ins></w:p>"
    )
    data = docx(paragraph("Prazo:") + changes + table(["Parte", "Valor"], ["Ana", "10"]), header="2ª Vara")
    lines = list(filter(None, reader.read("a.docx", data).text.split("\n")))
    assert lines == ["2ª Vara", "Prazo:", "vinte", "Parte | Valor", "Ana | 10"]


def test_email_gives_its_headers_body_and_the_names_of_its_attachments(reader):
    message = EmailMessage()
    message["From"] = "vara@example.org"
    message["Subject"] = "Intimação"
    message.set_content("<style>p {}</style><p>Prazo de <b>dez</b> dias</p><table><tr><td>a<td>b</table>", "html")
    message.add_attachment(b"secret", "application", "pdf", filename="decisão.pdf")
    assert reader.read("a.eml", bytes(message)).text == (
        "From: vara@example.org\nSubject: Intimação\nAttachments: decisão.pdf\n\nPrazo de dez dias\na | b"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_the_same_however_it_was_saved(reader, encoding):
    assert reader.read("a.txt", "Ofício\r\nnº 1".encode(encoding)).text == "Ofício\nnº 1"


def test_each_page_of_a_tiff_is_read_and_drawn(reader):
    data = picture("TIFF", save_all=True, append_images=[Image.new("RGB", (50, 60))])
    assert reader.read("a.tif", data).scanned_pages == 2
    assert [(page.format, page.size) for page in drawn(data, formats.TIFF, [0, 1])] == [
        ("JPEG", (300, 200)),
        ("JPEG", (50, 60)),
    ]


def test_photograph_is_turned_upright_and_a_plain_one_goes_unchanged():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert drawn(picture("JPEG", exif=exif), formats.JPEG)[0].size == (200, 300)
    assert draw_pages(picture(), formats.PNG, [0], 8000)[0].data == picture()


def test_transparent_picture_is_drawn_on_white():
    file = BytesIO()
    Image.new("RGBA", (9, 9), (0, 0, 0, 0)).save(file, "WEBP")
    assert drawn(file.getvalue(), formats.WEBP)[0].getpixel((4, 4)) == (255, 255, 255)


def test_page_is_drawn_at_150_dpi_unless_that_is_too_large():
    assert drawn(pdf("a", size=(72, 144)), formats.PDF)[0].size == pytest.approx((150, 300), abs=1)
    assert 1990 < max(drawn(pdf("a", size=(14_000, 7000)), formats.PDF, max_side=2000)[0].size) <= 2000


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", b"", "It is empty."),
        ("a.pdf", pdf("a", "b")[:-200], "its end is missing"),
        ("a.pdf", b"%PDF-1.7\nnothing\n%%EOF", "It is damaged."),
        ("a.pdf", locked_pdf(), "protected by a password"),
        ("a.pdf", picture(), "seems to be a .png file"),
        ("a.txt", pdf("a"), "seems to be a .pdf file"),
        ("a.png", picture(size=(900, 900))[:-900], "It is damaged."),
        ("a.docx", zipped({"a.txt": "a"}), "It is damaged."),
        ("a.docx", docx(""), "It has no text."),
        ("a.txt", bytes(range(256)), "It is not text"),
        ("a.eml", b"Bom dia", "It is not an email"),
        ("a.exe", b"MZ", "Save or export it as one of .pdf"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file_is_refused_with_its_cause(reader, name, data, cause):
    assert cause in refusal(reader, name, data)


@pytest.mark.parametrize(
    ("limit", "name", "data", "cause"),
    [
        ("max_document_mb", "a.txt", b"a" * 1_000_001, "larger than the limit of 1 MB"),
        ("max_document_pages", "a.pdf", pdf("a", "b"), "It has 2 pages. The limit is 1."),
        ("max_unpacked_mb", "a.docx", docx(paragraph("a" * 2_000_000)), "When it is unpacked, it is larger"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_file_past_a_limit_is_refused(reader, setting, limit, name, data, cause):
    setting(limit, 1)
    assert cause in refusal(reader, name, data)


@pytest.mark.parametrize(
    ("seconds", "megabytes", "cause"), [(1, 3000, "more than the limit of 1 second"), (60, 300, "more memory")]
)
def test_pdf_that_never_ends_is_stopped_and_the_next_is_read(setting, seconds, megabytes, cause):
    setting("max_reading_s", seconds)
    setting("max_reading_mb", megabytes)
    with Reader() as reader:
        assert cause in refusal(reader, "a.pdf", endless_pdf())
        assert reader.read("b.pdf", pdf("Ofício")).text == "Ofício"
