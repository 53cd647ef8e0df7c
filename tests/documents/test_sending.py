"""What a provider receives when a suite with documents is run."""

import base64
import json

import pytest

from benchmarks.support.pdfs import SCANNED, pdf
from tests.support import summonses
from tests.support.bench import by_name
from tests.support.documents import docx, paragraph
from tests.support.judging import verdict
from tests.support.provider import completion

ANSWER = summonses.extract("exato", 1)
PDF_DATA = base64.b64encode(summonses.summons(1)).decode()
PDF_URL = f"data:application/pdf;base64,{PDF_DATA}"
JPEG_START = "/9j/"  # In Base64.
PDF_PARTS = {
    "openai": {"type": "input_file", "filename": "document.pdf", "file_data": PDF_URL},
    "anthropic": {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": PDF_DATA}},
    "gemini": {"inlineData": {"mimeType": "application/pdf", "data": PDF_DATA}},
    "openrouter": {"type": "file", "file": {"filename": "document.pdf", "file_data": PDF_URL}},
}
IMAGE_STARTS = {
    "openai": f'"image_url": "data:image/jpeg;base64,{JPEG_START}',
    "anthropic": f'"media_type": "image/jpeg", "data": "{JPEG_START}',
    "gemini": f'"mimeType": "image/jpeg", "data": "{JPEG_START}',
    "openrouter": f'"image_url": {{"url": "data:image/jpeg;base64,{JPEG_START}',
}


@pytest.fixture
def run(bench):
    """Runs one case on these models, with this file in place of its summons."""

    def run(models, data=None, name="mandado-1.pdf", status=0, **keys):
        suite = summonses.write_suite(bench, 1, models, **keys)
        if data:
            (bench.folder / "mandados" / name).write_bytes(data)
            sheet = bench.folder / "casos.csv"
            sheet.write_text(sheet.read_text().replace("mandado-1.pdf", name))
        bench.provider.script = lambda request: verdict() if request.model == "juiz" else ANSWER
        return bench.result("run", suite, status=status)

    return run


def sent_to(bench, model):
    [request] = bench.provider.to(model)
    return json.dumps(request.body, ensure_ascii=False)


def test_each_protocol_gets_the_pdf_or_its_pages_and_never_its_name(bench, run):
    models = [
        bench.model(f"{provider}-{form}", provider=provider, send_documents=form)
        for provider in PDF_PARTS
        for form in ("file", "pages")
    ]
    result = run(models)
    for provider, part in PDF_PARTS.items():
        assert json.dumps(part) in sent_to(bench, f"{provider}-file")
        assert sent_to(bench, f"{provider}-pages").count(IMAGE_STARTS[provider]) == 1
    assert not any("mandado-1" in json.dumps(request.body) for request in bench.provider.requests)
    assert bench.provider.to("openrouter-file")[0].body["plugins"] == [
        {"id": "file-parser", "pdf": {"engine": "native"}}
    ]
    assert {model["accuracy"] for model in result["models"]} == {1}
    assert bench.sql("SELECT count(*) FROM files") == [(1,)]
    assert PDF_DATA[:40] not in str(bench.sql("SELECT * FROM calls"))


def test_model_races_itself_as_file_and_as_text(bench, run):
    models = [bench.model("arquivo", provider="openai"), bench.model("texto", provider="openai", send_documents="text")]
    result = by_name(run([model | {"model": "gpt"} for model in models]))
    as_text, as_file = sorted((json.dumps(request.body) for request in bench.provider.requests), key=len)
    assert ("MANDADO 1" in as_text, PDF_DATA in as_text) == (True, False)
    assert ("MANDADO 1" in as_file, PDF_DATA in as_file) == (False, True)
    assert (result["arquivo"]["documents"], result["texto"]["documents"]) == ({"file": 1}, {"text": 1})


def test_scan_goes_as_all_its_pages_and_is_an_error_where_only_text_may_go(bench, run):
    models = [bench.model("auto"), bench.model("texto", send_documents="text")]
    result = by_name(run(models, pdf("MANDADO 1", SCANNED), status=1))
    assert sent_to(bench, "auto").count(JPEG_START) == 2
    assert bench.provider.to("texto") == []
    assert (result["auto"]["accuracy"], result["texto"]["accuracy"]) == (1, None)
    assert "is a scan" in json.dumps(bench.details(1))


def test_word_file_goes_as_text_whatever_the_setting(bench, run):
    run([bench.model("um", provider="anthropic")], docx(paragraph("Cite-se o réu.")), "mandado.docx")
    assert bench.provider.to("um")[0].prompt.endswith("deste mandado: Cite-se o réu.")


def test_judge_gets_the_document_as_its_own_setting_says(bench, run):
    options = {"model": "juiz", "rubric": "Os dados conferem."}
    step = {"name": "Dados", "instruction": summonses.INSTRUCTION, "grader": "judge", "options": options}
    judge = bench.model("juiz", provider="anthropic")
    result = run(["um"], has_sheet=False, steps=[step], judges=[judge])
    assert (PDF_DATA in sent_to(bench, "um"), PDF_DATA in sent_to(bench, "juiz")) == (False, True)
    assert result["models"][0]["accuracy"] == 1


@pytest.mark.parametrize(("form", "status", "calls"), [("text", 0, 3), ("pages", 1, 1)])
def test_cap_counts_the_pages_where_the_provider_reports_no_usage(bench, form, status, calls):
    """Ten page images cost some $0.07 here, and their text next to nothing."""
    suite = summonses.write_suite(bench, 3, [bench.model("um", send_documents=form)], max_cost_usd=0.05)
    for path in (bench.folder / "mandados").iterdir():
        path.write_bytes(pdf(*[path.stem] * 10))
    bench.provider.script = lambda _request: completion(ANSWER) | {"usage": None}
    bench.result("run", suite, status=status)
    assert len(bench.provider.requests) == calls
