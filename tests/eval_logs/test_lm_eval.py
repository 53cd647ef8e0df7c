"""The logs of LM Evaluation Harness give each case once, with the harness's own verdict."""

from dataclasses import replace

import pytest

from curator_flask.eval_logs.reading import read_logs
from tests.eval_logs.files import (
    HarnessRun,
    count_right,
    list_caution_codes,
    load,
    make_file,
    read_bytes,
    read_refusal,
)


def load_sums():
    return load("lm-eval/small/*") + load("lm-eval/large/*")


def drop_folders(files):
    return [replace(file, name=file.name.partition("/")[2]) for file in files]


@pytest.mark.parametrize(
    ("scorer", "name", "right"),
    [
        (None, "exact_match,first-number", [4, 2]),
        ("exact_match", "exact_match,first-number", [4, 2]),
        ("last-number", "exact_match,last-number", [3, 1]),
        ("exact_match,last-number", "exact_match,last-number", [3, 1]),
    ],
)
def test_case_counts_once_with_one_filters_verdict(scorer, name, right):
    runs = read_logs(drop_folders(load_sums()), scorer)
    assert [(run.model, run.scorer, len(run.answers)) for run in runs] == [("large", name, 4), ("small", name, 4)]
    assert [count_right(run) for run in runs] == right
    assert [run.reported_accuracy * 4 for run in runs] == right
    assert runs[0].cases == runs[1].cases
    assert runs[0].cautions == []


def test_answer_is_the_raw_reply_and_its_reason_what_was_extracted():
    [run] = read_logs(load("lm-eval/large/*"), "last-number")
    assert (run.task, run.cases[0].input, run.cases[0].targets) == ("small_sums", "What is 1 + 10?", ("11",))
    assert (run.answers[0].text, run.answers[0].reason, run.answers[0].usage) == ("It is 11, not 0", "0", None)


@pytest.mark.parametrize(
    ("scorer", "texts", "right"),
    [(None, ["Rio", "Lima", "Melo"], 1), ("acc_norm", ["Brasilia", "Arequipa", "Montevideo"], 2)],
)
def test_multiple_choice_answer_is_the_option_that_the_metric_picked(scorer, texts, right):
    [run] = read_logs(HarnessRun("base", "capitals").make_files(), scorer)
    assert [answer.text for answer in run.answers] == texts
    assert count_right(run) == right == round(run.reported_accuracy * 3)
    assert [answer.correct for answer in run.answers] == [
        text in case.targets for text, case in zip(texts, run.cases, strict=True)
    ]
    assert run.cases[0].input.endswith("Answer:\n\n- Rio\n- Brasilia\n- Santos")


@pytest.mark.parametrize(("target", "expected"), [("2", ("Santos",)), ("Rio", ("Rio",)), ("[0, 2]", ("Rio", "Santos"))])
def test_multiple_choice_target_may_be_an_index_a_text_or_a_list(target, expected):
    log = HarnessRun("base", "capitals")
    log.results["configs"]["capitals"]["doc_to_target"] = "{{template}}"
    log.lines[0]["target"] = target
    assert read_logs(log.make_files())[0].cases[0].targets == expected


@pytest.mark.parametrize(("target", "expected"), [("['11', 'eleven']", ("11", "eleven")), ("[1, 2]", ("[1, 2]",))])
def test_list_of_texts_is_several_targets(target, expected):
    log = HarnessRun("large", "small_sums")
    log.lines[0]["target"] = target
    assert read_logs(log.make_files())[0].cases[0].targets == expected


def test_task_with_only_a_corpus_metric_is_left_out_or_refused():
    [run] = read_logs(load("lm-eval/base/*"))
    assert run.task == "capitals"
    assert run.cautions[-1].startswith('The task "fluency"')
    assert '"perplexity,none"' in read_refusal(HarnessRun("base", "fluency").make_files())


def test_first_metric_that_gives_verdicts_is_taken():
    log = HarnessRun("small", "small_sums")
    for line in log.lines:
        line |= {"metrics": ["bleu", "f1", "exact_match"], "bleu": ["11", "It is 11"], "f1": 0.5}
    assert read_logs(log.make_files())[0].scorer == "exact_match,first-number"


def test_lower_is_better_metric_is_never_taken_as_a_verdict():
    log = HarnessRun("small", "small_sums")
    log.results["higher_is_better"]["small_sums"]["exact_match"] = False
    assert "a lower score is better" in read_refusal(log.make_files())


def test_incomplete_run_says_exactly_what_is_missing():
    log = HarnessRun("base", "capitals")
    del log.lines[1:]
    [run] = read_logs(log.make_files())
    assert run.cautions[0] == 'The log has only 1 of the 3 samples of "capitals".'
    assert run.cautions[-1].endswith('were not imported: "fluency". Cases left out: 3.')


def test_lines_of_older_versions_get_their_filters_from_their_order():
    log = HarnessRun("small", "small_sums")
    for line in log.lines:
        del line["filter"], line["metrics"]
    assert [count_right(read_logs(log.make_files(), name)[0]) for name in (None, "last-number")] == [2, 1]


def test_every_reply_of_a_repeated_request_is_kept():
    log = HarnessRun("large", "small_sums")
    for line in log.lines:
        line["resps"][0].append("Another reply")
    [run] = read_logs(log.make_files())
    assert run.answers[0].text.endswith("Another reply")
    assert list_caution_codes(run) == ["log_replies_joined"]


def test_folders_tell_apart_runs_of_the_same_time():
    large, small = load("lm-eval/large/*"), load("lm-eval/small/*")
    twins = [
        replace(file, name=other.name.replace("large/", "small/")) for file, other in zip(small, large, strict=True)
    ]
    assert [(run.model, count_right(run)) for run in read_logs(large + twins)] == [("large", 4), ("small", 2)]
    assert "given twice" in read_refusal(drop_folders(large + twins))
    assert "Add the results of its run" in read_refusal([large[0], twins[1]])


def test_file_without_its_partner_is_refused():
    results, samples = load("lm-eval/large/*")
    assert read_refusal([results]).startswith(f"{results.name} has only totals")
    assert "--log_samples" in read_refusal([results, make_file(samples.name, b"")])
    assert read_refusal([samples]).startswith(f"{samples.name} does not say which model wrote it.")
    assert "has been renamed" in read_refusal([results, replace(samples, name="mine.jsonl")])


def test_two_different_answers_to_one_case_are_refused():
    log = HarnessRun("large", "small_sums")
    log.lines.append(log.lines[0] | {"resps": [["Another reply"]]})
    assert read_refusal(log.make_files()) == f'{log.samples_file.name} has two different records of the case "0".'


def test_bom_crlf_and_blank_lines_are_fine_and_a_cut_line_is_not():
    results, samples = load("lm-eval/large/*")
    edited = [
        make_file(file.name, b"\xef\xbb\xbf" + read_bytes(file).replace(b"\n", b"\r\n\r\n"))
        for file in (results, samples)
    ]
    assert read_logs(edited) == read_logs([results, samples])
    assert read_refusal([results, make_file(samples.name, read_bytes(samples)[:-20])]).startswith("Line 8 of")


def test_api_key_is_never_returned_or_quoted():
    log = HarnessRun("large", "small_sums")
    assert log.results["config"]["model_args"]["api_key"] == "made-up-key"
    assert "made-up-key" not in repr(read_logs(log.make_files()))
    log.results["model_name"] = log.results["config"]["model_args"]
    assert "made-up-key" not in read_refusal(log.make_files())
