import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator_flask.batches.cases import CaseContent
from curator_flask.errors import InputError
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.sheets import validation
from curator_flask.sheets.column_mapping import mapping
from curator_flask.sheets.column_mapping.columns import KnownHeaders
from curator_flask.sheets.json_files.case_lines import format_line
from curator_flask.sheets.reading import CaseFile, read_file
from curator_flask.sheets.tables import ReadOptions
from tests.support.letters import DEFINITION, HEADER, ROWS, WANTED, table

VARIANTS = {
    "clean": table([HEADER, *ROWS]),
    "Brazilian Excel": table([HEADER, *ROWS], ";").replace("\n", "\r\n").encode("cp1252"),
    "Unicode text": table([HEADER, *ROWS], "\t").encode("utf-16"),
    "byte order mark": table([HEADER, *ROWS]).encode("utf-8-sig"),
    "old Mac line ends": table([HEADER, *ROWS]).replace("\n", "\r"),
    "vertical bars": table([HEADER, *ROWS], "|"),
    "units under the header": table([HEADER, ["-", "(texto)", "", "---"], *ROWS]),
    "in a code fence": f"```csv\n{table([HEADER, *ROWS])}```\n",
    "separator line": "sep=|\n" + table([HEADER, *ROWS], "|"),
    "title and empty rows": table(
        [["Ofício", ""], ["Lote 3, março"], [], HEADER, ROWS[0], [" "] * 5, ROWS[1], []], ";"
    ),
    "header repeated": table([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "files joined": "".join(f"\ufeff{table([HEADER, row])}" for row in ROWS).replace("label", '"label"'),
    "header spelt otherwise": table([HEADER, ROWS[0], ["CASO", "Oficio", "expected_1", "orgao"], ROWS[1]]),
    "a separator ends each case": table([HEADER, *([*row, ""] for row in ROWS)]),
    "a separator ends one case": table([HEADER, [*ROWS[0], ""], ROWS[1]]),
    "empty columns": table([["", *row, "", ""] for row in (HEADER, *ROWS)]),
    "other order": table([row[::-1] for row in (HEADER, *ROWS)]),
    "header case and accents": table([[" LABEL", "OFICIO ", "especie", "Orgao", "Tags"], *ROWS]),
    "aliases with spaces": table([["Caso", "insumo", "Expected 1", "Gabarito Órgão", "etiquetas"], *ROWS]),
    "spaces after closing quotes": table([HEADER, *ROWS], ";").replace('";', '" ;').replace("label;", '"label" ;'),
    "backslashes before quotes": table([HEADER, *ROWS]).replace('""', '\\"'),
    "aliases": table([["Caso", "insumo", "gabarito_passo_1", "esperado_órgão", "etiquetas"], *ROWS]),
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_file_as_people_save_it_gives_the_same_cases(read, content):
    assert read(content, "Cases.CSV") == WANTED


RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
JSON_FORMS = {
    "a.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "a.ndjson": "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "indented.jsonl": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "pasted.json": f"```json\n// March\n{json.dumps(RECORDS)}\n```\n",
    "array.json": json.dumps(RECORDS),
    "array.jsonl": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"name": "Letters", "keywords": ["law"], "examples": RECORDS}),
}


@pytest.mark.parametrize("name", JSON_FORMS)
def test_json_records_give_the_same_cases_as_a_table(read, name):
    assert read(JSON_FORMS[name], name) == WANTED


def test_json_keys_are_renamed_ignored_and_chosen_as_a_tables_headers_are(tmp_path):
    records = [{"idx": 7, "id": "x", "question": "a", "label": "X", "junk": 1}, {"question": "b", "tags": ["n", "s"]}]
    (tmp_path / "a.json").write_text(json.dumps({"train": [{"question": "z"}], "test": records}))
    renamed = {"idx": "label", "question": "ofício", "label": "Espécie"}
    assert read_file(tmp_path / "a.json", DEFINITION, ["junk"], ReadOptions(sheet="test"), renamed).cases == [
        CaseContent("7", {"ofício": "a", "id": "x"}, {"Espécie": "X"}),
        CaseContent("Case 2", {"ofício": "b"}, {}, ("n", "s")),
    ]


def test_keys_that_stand_for_one_thing_in_different_records_are_one_column(read):
    cases = read('{"input": "a", "expected": "X"}\n{"oficio": "b", "Órgão": "Y"}', "a.jsonl")
    assert [(case.inputs, case.references) for case in cases] == [
        ({"ofício": "a"}, {"Órgão": "X"}),
        ({"ofício": "b"}, {"Órgão": "Y"}),
    ]


def test_key_inside_an_object_is_a_column_only_when_asked_for(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"input": "a", "answers": {"text": ["X", "Y"], "start": [1, 2]}}')
    [case] = read_file(path, DEFINITION, ["answers"], None, {"answers.text": "Órgão"}, (), ["Órgão"]).cases
    assert (case.inputs, case.references) == ({"ofício": "a"}, {"Órgão": "X | Y"})


def test_repeated_extra_column_is_numbered(read):
    assert read("oficio,note,Note\na,b,c\n")[0].inputs == {"ofício": "a", "note": "b", "Note (2)": "c"}


def test_single_column_keeps_its_commas(read):
    assert [case.inputs for case in read("oficio\nCumpra-se, já\n")] == [{"ofício": "Cumpra-se, já"}]


def test_own_name_wins_over_an_alias_and_other_columns_are_extra_or_ignored(read):
    [case] = read("texto,oficio,nome,label,Notes\na,b,c,d,e\n", ignored=["notes"])
    assert (case.label, case.inputs) == ("d", {"texto": "a", "ofício": "b", "nome": "c"})


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", " \n", "is empty"),
        ("a.csv", "label,documento\na,b\n", 'column for the input "ofício".*"label", "documento"'),
        ("a.csv", 'label,oficio\na,b\n\nc,"never closed\nd,e\n', "Row 4 opens a quote"),
        ("a.csv", "label,oficio\na,one, two\n", "Row 2 has a value in column C"),
        ("a.csv", "label,oficio,Espécie,tags\na,one, two,X,\n", "Row 2 reaches column E"),
        ("a.csv", "oficio,Espécie\na,X\nEspécie,oficio\nY,b\n", "Row 3 is a second header"),
        ("a.csv", "oficio,expected_1,gabarito_especie\na,b,c\n", "mean the same thing"),
        ("a.csv", b"\x03\x04\x00\x00\x00\x00\x08\x00\xff\x81\x00\x01" * 20, "not text"),
        ("a.csv", "oficio,Espécie,Órgão\na,1,x\nb,1,50,\n", "Row 3 reaches column D"),
        ("a.csv", "oficio;Espécie;Órgão\na;X;P\nb;c;X;\n", "Row 3 reaches column D"),
        ("a.csv", "label,oficio,Espécie\na,b c,X\nd,first line\nsecond line,X\ne,f g,Y\nh,i j,Y\n", "Row 3 ends early"),
        ("a.csv", "Cumpra-se,X\noficio,Espécie\nPublique-se,X\n", "Row 1 looks like a case"),
        ("a.csv", "oficio,expected_1\na,#N/D\n", "Row 2, column B shows the error #N/D"),
        ("a.csv", "oficio;expected_1\na;1,23457E+19\n", "Row 2, column B .* Excel has dropped"),
        ("a.csv", "oficio,expected_1\nSentença,X\n".encode() + b"n\xba 9,x\n", "Row 2, column A has broken accents"),
        (
            "a.csv",
            "oficio,expected_1\nA decisão é válida,X\n".encode("mac-roman"),
            "Row 2, column A has broken accents",
        ),
        ("a.csv", "oficio,expected_1\nA ação,X\n".encode("cp850"), "Row 2, column A has broken accents"),
        ("a.jsonl", '{"input": "a", "expected": "SENTENÃ‡A"}', 'Line 1: "expected" has broken accents'),
        ("a.jsonl", '{"input": "a", "expected": {"Especiee": "A"}}', '"Especiee" looks like a misspelling'),
        ("a.pdf", "x", "must end in"),
        ("a.jsonl", '{"input": "a"}\n\n{"input": "b"\n', "Line 3: This is not JSON"),
        ("a.jsonl", '["a"]', "not a JSON object"),
        ("a.jsonl", '{"input": "a", "input": "b"}', "appears twice"),
        ("a.json", '[{"input": "a"},\n{"input": "b",}]', "json: This is not JSON: at line 2, column 15"),
        ("a.json", '[{"input": "a"}, 7]', "Record 2: This is not a JSON object"),
        ("a.jsonl", '{"input": "a", "expected": "b"}\n{"input": "c", "expcted": "d"}', 'Line 2: The key "expcted"'),
        ("a.json", "[]", "is empty"),
        ("a.json", '{"oficio": {"0": "a", "1": "b"}, "Espécie": {"0": "X", "1": "Y"}}', "no list of cases"),
        ("a.json", '{"oficio": ["a", "b"], "Espécie": ["X", "Y"]}', "no list of cases"),
        ("a.json", '{"train": [{"input": "a"}], "test": [{"input": "b"}]}', 'several lists: "train", "test"'),
        ("a.jsonl", '{"input": "a", "note": "b", "NOTE": "c"}', 'Line 1: The key "NOTE" appears twice'),
        ("a.csv", 'oficio,Espécie\n"She said "stop" twice",X\n', "Row 2 opens a quote"),
        ("a.csv", 'oficio,Espécie\n"Good, I said" is strong,X\n', "Row 2 opens a quote"),
        ("a.tsv", 'oficio\tEspécie\na\t"cut\nshort', "Row 2 opens a quote"),
        ("a.jsonl", '{"input": "a", "expected": {"Espécie": "x", "Orgoa": "y"}}', '"Orgoa" is not one of'),
        ("a.jsonl", '{"input": {"other": "a"}}', 'input "ofício"'),
        ("a.jsonl", '{"input": "a\\ud800"}', r"U\+D800"),
        ("a.jsonl", '{"input": ' + "[" * 5000, "nested more than 100"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_unreadable_file_is_refused_with_its_cause(read, name, content, words):
    with pytest.raises(InputError, match=words):
        read(content, name)


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("max_cases", "oficio\na\nb\n"),
        ("max_columns", "oficio,x\na,b\n"),
        ("max_cell_characters", "oficio\nab\n"),
        ("max_file_mb", "oficio\n" + "a" * 1_000_000),
    ],
    ids=lambda value: value[:12],
)
def test_file_past_a_limit_is_refused(read, setting, limit, content):
    setting(limit, 1)
    with pytest.raises(InputError, match=r"limit (of|is) 1\b"):
        read(content)


def test_json_values_become_their_text_as_written(read):
    lines = [
        '{"id": 7, "input": "a", "expected": 1.50}',
        '{"input": {"OFICIO": ["é", 12345678901234567890123]}, "expected": {"action": "wait"}, "tags": "x, y"}',
        '{"input": "c\u2028d", "expected": {"especie": true, "Órgão": null}}',
    ]
    assert read("\r\n".join(lines), "a.jsonl") == [
        CaseContent("7", {"ofício": "a"}, {"Órgão": "1.50"}),
        CaseContent(
            "Case 2", {"ofício": '["é", 12345678901234567890123]'}, {"Órgão": '{"action": "wait"}'}, ("x", "y")
        ),
        CaseContent("Case 3", {"ofício": "c\u2028d"}, {"Espécie": "true"}),
    ]


VALUES = st.text('ab ,;\t"\nçÃ{}=', max_size=12).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(VALUES, VALUES, VALUES), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_values_survive_csv_and_then_json_lines(tmp_path_factory, rows, separator):
    folder = tmp_path_factory.getbasetemp()
    (folder / "a.csv").write_text(table([HEADER[:3], *rows], separator), encoding="utf-8")
    cases = read_file(folder / "a.csv", DEFINITION).cases
    assert cases == [CaseContent(label, {"ofício": text}, {"Espécie": kind}) for label, text, kind in rows]
    (folder / "a.jsonl").write_text("\n".join(map(format_line, cases)), encoding="utf-8")
    assert read_file(folder / "a.jsonl", DEFINITION).cases == cases


def test_doubtful_cases_draw_warnings(find):
    cases = find("label,oficio,Espécie,dica,nota\na,x,A,a,\nb,x,A,A,\nc,,,,z\n", "a.csv")
    found = json.dumps(list(validation.list_warnings(DEFINITION, cases, ["dica"])), ensure_ascii=False).replace(
        '\\"', "'"
    )
    for words in (
        "1 case has no reference for 'Espécie'",
        "No case has a reference for 'Órgão'",
        "Row 4 lacks the required input 'ofício'",
        "any model: 'nota'",
        "'dica' repeats the reference",
    ):
        assert words in found
    assert "same inputs" in " ".join(validation.list_warnings(DEFINITION, cases))
    assert list(validation.list_warnings(DEFINITION, find(table([HEADER, ROWS[0]]), "a.csv"))) == []


@pytest.mark.parametrize(
    ("name", "rows", "first"), [("a.csv", "Rows", 2), ("a.jsonl", "Lines", 1), ("a.json", "Records", 1)]
)
def test_every_row_without_its_input_or_with_a_repeated_label_is_named(find, name, rows, first):
    values = [("A", "a"), ("B", ""), ("A", "c"), ("C", ""), ("A", "e"), *((f"D{n}", "") for n in range(30))]
    records = [{"label": label, "oficio": text} for label, text in values]
    content = {
        "a.csv": table([["label", "oficio"], *values]),
        "a.jsonl": "\n".join(map(json.dumps, records)),
        "a.json": json.dumps(records, indent=1),
    }
    missing, repeated, *_others = validation.list_warnings(DEFINITION, find(content[name], name))
    assert missing.startswith(
        f'{rows} {first + 1}, {first + 3} and {first + 5}–{first + 34} lack the required input "ofício"'
    )
    assert repeated.startswith(f'{rows} {first}, {first + 2} and {first + 4} share the label "A"')


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "oficio,expected_1\nSentenÃ§a,x\n", "look broken"),
        ("a.csv", "oficio;expected_1\na;1,2E+19\n", "lost digits"),
        ("a.jsonl", '{"input": "a", "expected": "b", "source": "c"}', 'not sent to any model: "source"'),
    ],
)
def test_likely_damage_draws_a_warning(find, name, content, words):
    assert words in " ".join(validation.list_warnings(DEFINITION, find(content, name)))


def test_input_that_reaches_no_step_draws_a_warning(find):
    definition = Definition(DEFINITION.inputs, (StepDefinition("Espécie", "Read {ofício}", placed_only=True),))
    assert 'No step receives the input "ofício"' in " ".join(
        validation.list_warnings(definition, find(VARIANTS["clean"], "a.csv"))
    )


@pytest.mark.parametrize("before", ["a;DESPACHO\n", "a;DESPACHO\nb;\n", "a;DESPACHO\n\n", "\n"])
def test_value_that_is_spelt_like_an_input_is_not_taken_for_the_header(read, before):
    with pytest.raises(InputError, match='This file has "Documento", "Classe"'):
        read(f"Documento;Classe\n{before}Senhor Juiz;OFICIO\nJulgo;SENTENCA\nSolicito;OFICIO\n")


@pytest.mark.parametrize(
    "rows",
    ["a, b, X,\nc, d, Y,", 'a," quoted, too",X,\nb,c,Y', 'a, "x\nw",X\nb,c,Y,', "name,input\nb,c,Y"],
)
def test_rows_that_only_look_shifted_or_like_a_header_are_cases(read, rows):
    assert len(read(f"label,oficio,Espécie\n{rows}\n")) == 2


def unknown_table(folder, text):
    (folder / "a.csv").write_text(text, encoding="utf-8")
    return CaseFile(folder / "a.csv", "a.csv").table(KnownHeaders(DEFINITION), ReadOptions())


PROSE = st.lists(st.sampled_from(["Intime-se", ", a parte", "; cite-se", " R$ 1,50", ",\nem 5 dias"]), max_size=9)


@given(
    st.lists(PROSE, min_size=3, max_size=40),
    st.sampled_from(",;\t"),
    st.sampled_from([[], [["Ofícios de março"]], [["Lote 3, março", "", ""], []]]),
)
def test_prose_under_unknown_headers_is_read_whole(tmp_path_factory, texts, separator, title):
    rows = [[str(number), f"Teor{''.join(text)}.", "1,50"] for number, text in enumerate(texts)]
    found = unknown_table(tmp_path_factory.getbasetemp(), table([*title, ["Nº", "Teor", "Valor"], *rows], separator))
    assert (found.separator, [row.values for row in found.rows]) == (separator, rows)


@pytest.mark.parametrize(
    ("text", "header", "cases"),
    [
        ("Teor\nIntime-se, já, a parte\nJulgo\nCite-se, hoje\n", ["Teor"], 3),
        ("Teor;Valor\na, b;1,5\nc, d;2,5\n", ["Teor", "Valor"], 2),
        ("Teor;Classe;Valor\na, b, c, d;X\nb;Y\nc;Z\n", ["Teor", "Classe", "Valor"], 3),
        ("Processo;Teor;;\n101;a;X;1\n102;b;Y;2\n", ["Processo", "Teor"], 2),
        (";Teor;Classe\nA;a;X\nB;b;X\n", ["", "Teor", "Classe"], 2),
        (",Teor\n1,a\n2,b\n", ["", "Teor"], 2),
        ("Setor:;Jurídico;Por:;Ana\nProcesso;Teor\n101;a\n", ["Processo", "Teor"], 1),
        ("Lote 3, março\n\nProcesso,Teor,1ª instância\n1,a,b\n2,d,e\n", ["Processo", "Teor", "1ª instância"], 2),
        ("Entrada;;Gabarito;\nID;Teor;1º passo;2024\n1;a;b;c\n", ["ID", "Teor", "1º passo", "2024"], 1),
        ("Pergunta:;Resposta;Nota\na;b;c\nd;e;f\n", ["Pergunta:", "Resposta", "Nota"], 2),
        ("Title\nTeor,Classe,Nota\na,X\nb,Y\nc,Z\n", ["Teor", "Classe", "Nota"], 3),
        ("Teor;Classe\na\nb\nc\nd;X\n", ["Teor", "Classe"], 4),
        ("Teor, Classe\na, X\nb, Y\n", ["Teor", "Classe"], 2),
        ("Lote:;março\nProcesso;Teor;Classe\n101;a;X\n", ["Processo", "Teor", "Classe"], 1),
    ],
)
def test_unknown_header_is_found_and_no_case_is_taken_for_it(tmp_path, text, header, cases):
    found = unknown_table(tmp_path, text)
    assert (found.header.values, len(found.rows)) == (header, cases)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("title", [[], [["Lote de março", "", "", ""]], [["Lote 3", "março"], []]])
@pytest.mark.parametrize("stray_at", [0, 1, 14, 39])
def test_stray_cell_under_unknown_headers_is_refused_by_its_row(tmp_path, separator, title, stray_at):
    rows = [[f"P-{n}", f"Intime-se a parte {n}", f"Resumo {n}", "ver" if n == stray_at else ""] for n in range(40)]
    found = unknown_table(tmp_path, table([*title, ["Número", "Teor", "Classe", ""], *rows], separator))
    assert (found.separator, found.header.values, len(found.rows)) == (separator, ["Número", "Teor", "Classe"], 40)
    with pytest.raises(InputError, match=f"Row {len(title) + 2 + stray_at} has a value in column D"):
        mapping.build_cases(mapping.ColumnMapping(inputs={"ofício": 1}), found, DEFINITION)


def test_rows_that_are_all_wider_than_an_unknown_header_are_not_one_column(tmp_path):
    found = unknown_table(tmp_path, "Teor;Classe\n" + "".join(f"texto {n};X;{n}\n" for n in range(9)))
    assert found.header.values == ["Teor", "Classe"]


def test_text_guards_are_taken_off_in_every_column(read):
    guarded = ['="007"', '="o ""item"" 1"', "'00123", '=""', '="01"']
    for content in (table([HEADER, guarded]), table([HEADER], ";") + ";".join(guarded)):
        assert read(content) == [CaseContent("007", {"ofício": 'o "item" 1'}, {"Espécie": "00123"}, ("01",))]
    texts = ['="a"&"b"', "=1+1", "'Tis so", "'123'"]
    assert [case.inputs["ofício"] for case in read(table([["oficio"], *([text] for text in texts)]))] == texts


def test_full_row_above_the_header_is_reported(find):
    found = find("Lote:;3\n\noficio;nota\na;b\n", "a.csv")
    assert (len(found.cases), found.notes[0][:27]) == (1, "Row 3 is used as the header")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (table([HEADER, *ROWS]).encode("mac-roman"), {"encoding": "mac-roman"}),
        (table([HEADER, *ROWS]).encode("utf-8-sig"), {"encoding": "utf-8"}),
        (table([HEADER, *ROWS], "|"), {"separator": "|"}),
        (table([HEADER[::-1], ["an earlier table"], HEADER, *ROWS]), {"header_row": 3}),
    ],
    ids=["encoding", "byte order mark", "separator", "header row"],
)
def test_reading_can_be_overridden(read, content, options):
    assert read(content, **options) == WANTED
