import json
import logging
import sys

import pytest

from signoff.core import secrets
from signoff.core.errors import Outage, UserError
from signoff.core.secrets import MASK, protect, protect_environment, redact, redacted_json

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


def test_errors_logs_and_crashes_hold_no_secret(caplog, capsys, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    protect(SECRET)
    secrets.redact_logs()

    logging.getLogger("a.library").error("GET %s", SECRET, exc_info=ValueError(SECRET))
    sys.excepthook(ValueError, ValueError(SECRET), None)

    shown = [caplog.text, capsys.readouterr().err, str(UserError(SECRET)), str(Outage(SECRET))]
    assert [text for text in shown if SECRET in text or MASK not in text] == []
