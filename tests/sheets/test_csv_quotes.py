import csv
import io

import pytest

from curator_flask.errors import InputError
from tests.support.letters import HEADER, table


@pytest.mark.parametrize(
    ("separator", "written", "texts"),
    [
        (",", ['"Good" is too strong', '"a, b"'], ['"Good" is too strong', "a, b"]),
        (";", [r'"She wrote \"stop; now\" in C:\temp"', r"D:\x"], [r'She wrote "stop; now" in C:\temp', r"D:\x"]),
        ("\t", ['"Good" is too strong', '"It opens', '"Whole"', 'it closes"'], None),
        ("\t", ['"He said ""hi"""', '"Good" is strong'], ['He said "hi"', '"Good" is strong']),
        ("|", ['"It never closes', "plain"], None),
    ],
)
def test_quotes_that_do_not_follow_the_standard_are_read_as_their_author_meant(read, separator, written, texts):
    content = "".join(f"{text}{separator}X\n" for text in written)
    cases = read(f"oficio{separator}Espécie\n{content}")
    assert [(case.inputs["ofício"], case.references) for case in cases] == [
        (text, {"Espécie": "X"}) for text in texts or written
    ]


@pytest.mark.parametrize("separator", ",;\t|")
def test_quotes_that_are_text_do_not_swallow_rows(read, separator):
    rows = [['"Cumpra-se', "X"], ["Publique-se", "X"], [], ['um cano de 5"', "Y"], ["Cite-se", "Z"]]
    content = "\n".join(separator.join(row) for row in [HEADER[1:3], *rows])
    assert [[case.inputs["ofício"], case.references["Espécie"]] for case in read(content)] == list(filter(None, rows))
    with pytest.raises(InputError, match="Row 7, column B shows the error"):
        read(f"{content}\nlast{separator}#REF!")


@pytest.mark.parametrize(
    "rows",
    [
        '"opens;X\ncloses";X',
        '"a;P\nb;Q\nc;R\nd;S\ne;T\nf";U',
        '"opens;X\nplain;Y\ncloses;Z"',
        '"the whole row;X"',
        '"a;X\nb\nc;X\nd";Y',
    ],
)
def test_quote_that_may_have_swallowed_cells_is_refused(read, rows):
    with pytest.raises(InputError, match=r"Row 2 opens a quote .* other cells or rows"):
        read(f"oficio;Espécie\n{rows}\n")


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text",
    ["Senhor Juiz, segue\no acórdão", "Prezado,\nPrezada,\nsegue", "a) um;\nb) dois;\nfim", "R$ 1,50\nR$ 2,50\nfim"],
)
def test_prose_of_several_lines_is_one_cell(read, separator, text):
    [case] = read(table([HEADER[1:3], [text, "X"]], separator))
    assert case.inputs == {"ofício": text}


PLAIN_ROWS = [[f"plain ticket {number}", "billing" if number % 2 else "tech"] for number in range(30)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("others", [[], PLAIN_ROWS, [["Hello\nthere", "tech"], *PLAIN_ROWS]], ids=len)
@pytest.mark.parametrize(
    ("separator", "text"),
    [
        (",", "Oi,tudo bem?\nQuero meu reembolso"),
        (",", "To: ana@x.com,bob@x.com\nPlease refund"),
        (",", "SELECT id,name\nFROM users"),
        (",", "name,age\nana,30\nbob,30\nend"),
        (";", "a=1;b=2\nprint(a)"),
        ("\t", "Invoice:\t42\nPlease pay"),
        ("\t", "Name:\tAna\nCity:\tRio\nThanks"),
    ],
)
def test_cell_whose_lines_hold_the_separator_is_read_as_written(read, separator, text, others, line_end):
    rows = [[text, "billing"], *others]
    csv.writer(content := io.StringIO(), delimiter=separator, lineterminator=line_end).writerows([HEADER[1:3], *rows])
    assert [[case.inputs["ofício"], case.references["Espécie"]] for case in read(content.getvalue())] == rows


def test_cell_that_excel_wrote_is_one_cell_even_if_its_lines_are_like_the_rows(find):
    found = find('oficio,Espécie\r\n"a,X\nb,Y\nc",X\r\nd,Y\r\n', "a.csv")
    assert ([case.inputs["ofício"] for case in found.cases], found.notes) == (["a,X\nb,Y\nc", "d"], [])


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_swallowed_rows_are_known_by_the_values_of_the_other_rows(read, line_end):
    rows = [HEADER[1:3], ['"It opens', "tech"], ["plain", "billing"], ['it closes"', "tech"], *PLAIN_ROWS]
    assert len(read(line_end.join(map("\t".join, rows)))) == 33


def test_cell_that_could_be_two_rows_is_read_as_written_and_reported(find):
    found = find('oficio;Espécie\n"opens;X\ncloses";Y\n', "a.csv")
    assert (len(found.cases), found.notes[0][:24]) == (1, "Row 2 has a quoted text ")
