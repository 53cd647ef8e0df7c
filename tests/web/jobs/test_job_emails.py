"""A person who asks for it gets one email each time that a job of theirs ends by itself."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from curator_flask.lanes import due_work
from curator_flask.notifications import job_emails, sending
from tests.support.bench import wait_until
from tests.support.outbox import states
from tests.support.provider import refusal, right_answer
from tests.support.stored import play_lane, played, right_answers
from tests.support.web.visitor import words

CHECK = "/batches/1/run/check?model=1"
LIVE = "/jobs/2/live"
SAVE = "Save this choice"


@pytest.fixture
def member(visit, bench, engine, mail_sink):
    """Has asked for emails. Job 1 has finished four cases of one step on the models 1 and 2."""
    played(bench, engine, {"one": [True] * 4, "two": [True] * 4})
    mail_sink.set_as_mail_server(engine)
    visitor = visit("member")
    visitor.press("/account", SAVE, wants_job_emails="y")
    return visitor


@pytest.fixture
def subjects(engine, mail_sink):
    """Runs a sender if a supervisor would, and gives the subjects of all the emails so far."""

    def subjects():
        with engine.connect() as connection:
            has_messages = due_work.has_messages(connection)
        if has_messages:
            sending.send_until_idle(engine)
        return [email["Subject"] for email in mail_sink.messages]

    return subjects


def confirm(visitor, address):
    page = visitor.get(address)
    return visitor.press(page, words(page.select("main button")[-1]))


def finish(engine, name="one", job_id=2):
    play_lane(engine, job_id, name, right_answers(4, 1))


def test_tick_is_offered_only_with_a_mail_server_to_those_who_start_jobs_and_is_off(engine, visit, mail_sink):
    member = visit("member")
    assert not member.get("/account").find(id="wants_job_emails")
    mail_sink.set_as_mail_server(engine)
    assert not member.get("/account").find(id="wants_job_emails").has_attr("checked")
    assert member.press("/account", SAVE, wants_job_emails="y").find(id="wants_job_emails").has_attr("checked")
    assert not visit("reviewer").get("/account").find(id="wants_job_emails")


def test_two_supervisors_send_one_email_for_each_ending_and_no_providers_words(bench, engine, member, mail_sink):
    bench.provider.script = lambda request: refusal(401, "invalid_api_key", "The provider's own words.")
    confirm(member, CHECK)
    for _supervisor in range(2):
        bench.start("supervisor")
    wait_until(lambda: mail_sink.messages)
    bench.provider.script = right_answer
    member.press(LIVE, "Retry")
    wait_until(lambda: states(engine) == ["delivered"] * 2)
    assert [email.get_content().splitlines()[0] for email in mail_sink.messages] == [
        'Job 2, "Letters", has failed. Its page says why. 1 model did not finish.',
        'Job 2, "Letters", has completed. Its result is ready.',
    ]
    assert [email["To"] for email in mail_sink.messages] == ["member@example.org"] * 2
    for email in mail_sink.messages:
        assert member.get(email.get_content().split()[-1].removeprefix("http://127.0.0.1:8000")).h1
    assert bench.sql("SELECT * FROM job_subscriptions") == []


def test_senders_that_race_queue_one_email(engine, member):
    confirm(member, CHECK)
    finish(engine)
    with ThreadPoolExecutor() as pool:
        list(pool.map(job_emails.queue_for_ended_jobs, [engine] * 4))
    assert states(engine) == ["pending"]


def test_job_that_meets_its_cap_is_told_of_and_again_once_the_cap_is_raised(bench, engine, member, subjects):
    confirm(member, f"{CHECK}&cap=1")
    bench.sql("UPDATE lanes SET state = 'paused', cause = 'spending_cap', spent_nano = 1000000000 WHERE job_id = 2")
    assert subjects() == ['Job 2, "Letters", has reached its spending cap']
    member.press(LIVE, "Raise cap and resume", cap="2")
    finish(engine)
    assert subjects()[1:] == ['Job 2, "Letters", has completed']


def test_job_that_awaits_review_links_to_it_in_the_language_of_the_browser(bench, engine, member, mail_sink, subjects):
    bench.sql("UPDATE batches SET grading_mode = 'manual'")
    page = member.get(CHECK)
    member.client.environ_base["HTTP_ACCEPT_LANGUAGE"] = "pt-BR"
    member.press(page, words(page.select("main button")[-1]))
    finish(engine)
    assert subjects() == ['A execução 2, "Letters", aguarda revisão']
    assert mail_sink.messages[0].get_content().endswith("/jobs/2/review\n")


@pytest.mark.parametrize(
    ("address", "job_id"),
    [("/jobs/1/again/check", 2), ("/jobs/1/extend?repeats=2", 1), ("/jobs/1/models/check?model=3", 1)],
)
def test_running_again_extending_and_adding_a_model_are_covered(bench, engine, member, subjects, address, job_id):
    if "model=3" in address:
        played(bench, engine, {"three": [True] * 4})
    confirm(member, address)
    assert subjects() == []
    bench.sql("UPDATE lanes SET state = 'completed'")
    assert subjects() == [f'Job {job_id}, "Letters", has completed']


def test_pause_sends_nothing_and_whoever_resumes_is_told_too(engine, member, visit, mail_sink, subjects):
    member.press(confirm(member, CHECK), "Pause")
    assert subjects() == []
    colleague = visit("admin")
    colleague.press("/account", SAVE, wants_job_emails="y")
    colleague.press(LIVE, "Resume")
    finish(engine)
    subjects()
    assert sorted(email["To"] for email in mail_sink.messages) == ["admin@example.org", "member@example.org"]


def test_stop_that_ends_the_job_sends_nothing_wherever_it_came_from(bench, engine, member, subjects):
    confirm(member, f"{CHECK}&model=2")
    finish(engine)
    bench.curator("job", "stop", 2)
    assert (subjects(), bench.sql("SELECT * FROM job_subscriptions")) == ([], [])


def test_job_that_goes_on_after_one_model_was_stopped_is_still_told_of(engine, member, mail_sink, subjects):
    member.press(confirm(member, f"{CHECK}&model=2"), "Stop")
    finish(engine, "two")
    assert subjects() == ['Job 2, "Letters", has completed']
    assert "1 model did not finish." in mail_sink.messages[0].get_content()


@pytest.mark.parametrize("change", ["never asked", "unticked", "deactivated", "deactivated once it was queued"])
def test_nobody_is_emailed_who_does_not_want_it_or_may_not_have_it(bench, engine, member, visit, subjects, change):
    confirm(visit("admin") if change == "never asked" else member, CHECK)
    finish(engine)
    if change == "unticked":
        member.press("/account", SAVE, wants_job_emails=None)
    if change == "deactivated once it was queued":
        job_emails.queue_for_ended_jobs(engine)
    if change.startswith("deactivated"):
        bench.curator("user", "deactivate", "member@example.org")
    assert (subjects(), bench.sql("SELECT * FROM job_subscriptions")) == ([], [])
