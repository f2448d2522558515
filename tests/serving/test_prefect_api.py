import pytest

from signoff.control.prefect_api import NoAnswer, PrefectApi
from signoff.testing.server import Response


def test_a_rate_limit_is_waited_out_unless_it_is_long(site, monkeypatch):
    waits, answers = [], [Response(status=429, headers={"Retry-After": s}) for s in ("7", "1.5")]
    monkeypatch.setattr("signoff.control.prefect_api.time.sleep", waits.append)
    site.route("/soon", lambda request: answers.pop(0) if answers else Response.json(3))
    site.route("/late", Response(status=429, headers={"Retry-After": "3600"}))

    assert PrefectApi(site.url).call("GET", "/soon") == 3
    with pytest.raises(NoAnswer, match="429"):
        PrefectApi(site.url).call("GET", "/late")
    assert waits == [7, 1.5]


@pytest.mark.parametrize(("count", "requests"), [(5, 1), (250, 3)])
def test_deployments_are_read_in_as_few_requests_as_there_are_pages(site, count, requests):
    def page(request):
        asked, every = request.json(), [{"name": str(n)} for n in range(count)]
        return Response.json(every[asked["offset"] :][: asked["limit"]])

    site.route("/deployments/filter", page)

    assert len(PrefectApi(site.url).deployments()) == count
    assert len(site.requests) == requests
