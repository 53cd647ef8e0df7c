"""From a finished job to an alert in someone's inbox, and on to the comparison, against gunicorn and a supervisor."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.bench import wait_until
from tests.support.provider import right_answer

pytestmark = pytest.mark.sqlite


def test_a_degraded_model_sends_an_email_that_leads_to_the_comparison(bench, mail_sink, browse):
    page = browse("admin")
    job = bench.run(cases=12, steps=2, models=["grande", "pequeno"])["job"]
    page.goto("/settings/alerts/mail")
    page.locator("#host").fill("127.0.0.1")
    page.locator("#port").fill(str(mail_sink.port))
    page.locator("[name=security][value=none]").check()
    page.locator("#sender").fill("benchmarks@example.org")
    page.get_by_role("button", name="Save").click()
    page.goto("/settings/alerts/channels/new/email")
    page.locator("#name").fill("Legal team")
    page.locator("#recipients").fill("legal@example.org")
    page.locator("main .button.primary").click()

    page.goto(f"/jobs/{job}")
    page.get_by_role("link", name="Repeat on a schedule").click()
    page.get_by_label("pequeno").uncheck()
    page.get_by_label("How often").select_option("quarter")
    expect(page.get_by_label("Legal team")).to_be_checked()
    page.get_by_role("button", name="Start watching").click()
    expect(page.get_by_text("the monitor may miss a drop")).to_be_visible()

    bench.provider.script = lambda request: "no" if request.place[1] == 2 else right_answer(request)
    page.get_by_role("button", name="Run now").click()
    finding = "The accuracy of grande fell from 100.0% to 50.0%, all in the step Q2. Nothing changed on your side."
    expect(page.locator("#latest")).to_contain_text(finding)
    expect(page.locator("canvas")).to_be_visible()

    [email] = wait_until(lambda: mail_sink.messages)
    assert (email["To"], email["Subject"]) == ("legal@example.org", "Alert from monitor 1, Letters")
    assert email.get_content().startswith(finding)
    assert "letter 1" not in email.get_content()
    page.goto(re.search(r"http://\S+", email.get_content())[0])
    expect(page.locator("main")).to_contain_text("Job 2 repeats job 1.")
    expect(page.get_by_text("Clearly worse").first).to_be_visible()
