"""/health, as a monitor sees it through nginx."""

from functools import partial
from itertools import permutations

from tests.support.bench import wait_until


def test_health_follows_the_supervisor_and_the_database(site, services, bench, request):
    def health(query=""):
        reply = site.client().get(f"health{query}")
        assert not reply.cookies
        return reply.status_code, reply.json()

    unattended = {"database": True, "supervisor": False}
    assert (health(), health("?only=database")) == ((503, unattended), (200, unattended))
    supervisor = services.start_supervisor()
    assert wait_until(lambda: health() == (200, {"database": True, "supervisor": True}))
    supervisor.kill()
    supervisor.wait()
    assert health() == (503, unattended)

    if bench.database_url:
        server = request.getfixturevalue("postgres")
        away, back = server.stop, server.start
    else:
        names = permutations(["supervisors", "elsewhere"])
        away, back = (partial(bench.sql, f"ALTER TABLE {old} RENAME TO {new}") for old, new in names)
    away()
    try:
        assert health() == health("?only=database") == (503, {"database": False, "supervisor": None})
    finally:
        back()
    assert health("?only=database") == (200, unattended)
    assert "The health check cannot read the database" in bench.log.read_text()


def test_supervisor_of_one_job_alone_does_not_count(app, bench):
    bench.provider.hold((1, 1))
    bench.start("run", bench.suite())
    bench.wait_for_requests(1)
    assert app.test_client().get("/health").json == {"database": True, "supervisor": False}
