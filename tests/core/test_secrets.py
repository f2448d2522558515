import json
import logging
import sys

import httpx2
import pytest

from signoff.core import secrets
from signoff.core.errors import Outage, UserError
from signoff.core.secrets import MASK, protect, protect_environment, redact, redacted_json
from signoff.core.variables import fill_in
from signoff.sources.web import UrlSource

SECRET = "correct-horse"


@pytest.fixture(autouse=True)
def nothing_known(monkeypatch):
    monkeypatch.setattr(secrets, "_known", ())


@pytest.mark.parametrize("name", ["PGPASSWORD", "CRM_API_KEY_2", "GITHUB_PAT", "db_pwd", "TOKEN"])
def test_a_variable_is_known_as_a_secret_by_its_name(name):
    protect_environment({name: SECRET})

    assert redact(SECRET) == MASK


@pytest.mark.parametrize("name", ["PWD", "OLDPWD", "TOKEN_URL", "MAX_TOKENS", "MONKEY", "PATH"])
def test_other_variables_are_left_alone(name):
    protect_environment({name: SECRET})

    assert redact(SECRET) == SECRET


@pytest.mark.parametrize("spelled", ["correct@horse", "correct%40horse"])
def test_a_password_in_a_url_is_struck_however_it_is_spelled(spelled):
    protect_environment({"WAREHOUSE": f"postgresql://me:{spelled}@db/sales"})

    assert redact("correct@horse correct%40horse") == f"{MASK} {MASK}"


@pytest.mark.parametrize("ensure_ascii", [True, False])
@pytest.mark.parametrize("secret", ["12345678", 'pässword"1', "newspaper"])
def test_json_stays_json(secret, ensure_ascii):
    protect(secret)
    innocent = {"number": 1234567890, "lines": "\newspaper"}

    text = redacted_json({"said": f"a {secret}", **innocent}, ensure_ascii=ensure_ascii)

    assert json.loads(text) == {"said": f"a {MASK}", **innocent}


@pytest.mark.parametrize("word", ["postgres", "password", "development", "Salesforce", "12345678"])
def test_another_programs_password_that_is_a_word_leaves_reports_whole(word):
    protect_environment({"POSTGRES_PASSWORD": word})
    report = f"The {word} plan, at https://acme.example/{word}."

    assert redact(report) == report
    assert redact(f"DB_PASSWORD={word} db://me:{word}@x") == f"DB_PASSWORD={MASK} db://me:{MASK}@x"


def test_such_a_word_is_struck_from_errors_and_from_everything_once_it_is_used():
    protect_environment({"SHOP_PASSWORD": "sunflower"})
    assert secrets.describe(ValueError("bad login sunflower")) == f"ValueError: bad login {MASK}"

    protect_environment({"SHOP_PASSWORD": "sunflower"}, used=True)
    assert redact("a sunflower") == f"a {MASK}"


@pytest.mark.parametrize("value", ["hunter2hunter2", "xkqjzvbwrt", "supersecret", "PaSsWoRdAb"])
def test_a_password_that_is_no_word_is_struck_even_if_unused(value):
    protect_environment({"POSTGRES_PASSWORD": value})

    assert redact(f"a {value}") == f"a {MASK}"


@pytest.mark.parametrize(
    ("template", "value", "seen", "shown"),
    [
        ("https://a.test/${X}/f", "eu", "https://a.test/eu/item", "https://a.test/${X}/item"),
        ("https://a.test/${X}", "eu", "eu, https://a.test/europe", "eu, https://a.test/europe"),
        ("https://a.test/${X}.json", "abc", "Cannot GET /abc.json", "Cannot GET /${X}.json"),
        ("https://a.test/?sig=${X}", "abc", "/next?page=2&sig=abc", "/next?page=2&sig=${X}"),
        ("https://a.test/?sig=${X}", "k9Z2", "Signed with k9Z2.", "Signed with ${X}."),
        ("https://a.test/${X}", "a b", "https://a.test/a%20b", "https://a.test/${X}"),
        ("https://${X}.a.test/", "acme", "acme at acme.a.test", "acme at ${X}.a.test"),
        ("${X}", "https://a.test/T0KEN123/f", "https://a.test/T0KEN123/f", "https://${X}"),
        ("${X}", "https://a.test/T0KEN123/f", "https://a.test/T0KEN123/g", "https://${X}/../g"),
        ("data/${X}.csv", "k9Z2", "data/k9Z2.csv", "data/k9Z2.csv"),
    ],
)
def test_a_variable_in_a_url_is_shown_by_its_name(template, value, seen, shown):
    assert fill_in(template, {"X": value}) == template.replace("${X}", value)
    assert redact(seen) == redact(shown) == shown


def test_errors_logs_and_crashes_hold_no_secret(caplog, capsys, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    protect(SECRET)
    secrets.redact_logs()

    logging.getLogger("a.library").error("GET %s", SECRET, exc_info=ValueError(SECRET))
    sys.excepthook(ValueError, ValueError(SECRET), None)

    shown = [caplog.text, capsys.readouterr().err, str(UserError(SECRET)), str(Outage(SECRET))]
    assert [text for text in shown if SECRET in text or MASK not in text] == []


@pytest.mark.parametrize(
    ("template", "value"),
    [("https://${AT}.example.com/x", "MyTenant"), ("${AT}", "https://OurTenant.example.com/Feed")],
)
def test_a_host_from_a_variable_is_secret_in_lower_case_too(template, value):
    url = httpx2.URL(fill_in(template, {"AT": value}))

    assert "tenant" not in redact(str(url)) + secrets.redact_error(f"{url.host} is unknown")


@pytest.mark.parametrize("value", ["Bearer k3y9z", "k3y9z"])
def test_a_short_credential_in_a_header_is_struck(value):
    UrlSource(url="https://a.example", headers={"Authorization": value, "Accept-Language": "en"})

    assert redact("You sent k3y9z, not k3y9zz, in en") == f"You sent {MASK}, not k3y9zz, in en"


@pytest.mark.parametrize("word", ["hunter", "4821", "secret"])
def test_a_short_credential_that_a_report_could_say_is_struck_only_where_it_is_one(word):
    protect(word)

    assert redact(f"The {word} plan") == f"The {word} plan"
    assert word not in redact(f'"X-Api-Key": "{word}", Authorization: Bearer {word}')
    assert word not in secrets.describe(ValueError(f"{word} was refused"))
