import os

import pytest

from signoff.core.errors import UserError
from signoff.ledger.database import ledger_url
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from tests.sandbox import signoff

START = "task: Write.\nrubric: rubrics/brief.yaml\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (START + "max_iteration: 3", 3, 'Did you mean "max_iterations"?'),
        (START + "writer:\n  modle: x", 4, 'Did you mean "model"?'),
        (START + "writer:\n  model: claude-nope", 4, "No price is known"),
        (START + "max_iterations: 21", 3, "less than or equal to 20"),
        (START + "sources:\n  - file: a.md\n  - uri: x", 5, 'Did you mean "url"?'),
        (START + "sources:\n  - https://example.com", 4, "exactly one of these keys"),
        (START + "schedule: {cron: weekly, active: false}", 3, "not a cron schedule"),
        (START + "schedule: {cron: '0 7 * * *', timezone: Mars}", 3, "no time zone"),
        (START + "schedule: {cron: '0 7 * * *'}", 3, "escalate"),
        (START + "deliver:\n  - telegram: ${NO_SUCH_CHAT}", 4, "${NO_SUCH_CHAT} is not set"),
        (START + "after: breif", 3, 'Did you mean "brief"?'),
        (START + "task: Again.", 3, "not valid YAML"),
        (START + "writer:\n\tmodel: x", 4, "not valid YAML"),
        ("task:\xa0Write.\nrubric: rubrics/brief.yaml", 2, "no-break spaces"),
        ("task: Write.\nrubric: rubrics/nope.yaml", 2, "there is no file"),
        ("rubric: rubrics/brief.yaml", 1, '"task" is missing'),
        ("", 1, "is empty"),
        ("task: Report on our #1 competitor", 1, 'task would end before "#1"'),
        ("task: Count the # of seats", 1, 'task would end before "#"'),
        ("task: Report on our\n  #1 competitor", 1, 'task would end before "#1"'),
        (START + "writer:\n  instructions: Watch #launches", 4, 'end before "#launches"'),
        (START + "sources:\n  - url: https://a.example\n    select: div #price", 5, '"#price"'),
    ],
)
def test_a_mistake_names_its_line_and_cause_and_spends_nothing(sandbox, claude, text, line, words):
    sandbox.write("deployments/brief.yaml", text)

    result = signoff("run", "brief")

    assert (result.exit_code, claude.replies) == (2, [])
    assert result.stderr.startswith(f"deployments/brief.yaml:{line}: ")
    assert words in result.stderr


@pytest.mark.parametrize("name", ["ANTHROPIC_API_KEY", "TELEGRAM_BOT_TOKEN"])
def test_a_missing_key_is_caught_before_any_money_is_spent(sandbox, claude, monkeypatch, name):
    monkeypatch.delenv(name)

    result = signoff("run", "brief")

    assert (result.exit_code, claude.replies) == (2, [])
    assert name in result.stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ANTHROPIC_API_KEY=“sk-ant-pasted-from-a-note”", "stray character"),
        ("ANTHROPIC_API_KEY='  '", "is not set"),
        ("ANTHROPIC_BASE_URL=localhost:8080", "http://"),
        ("SIGNOFF_DATABASE_URL=ledger.db", "sqlite:///PATH"),
        ("SIGNOFF_DATABASE_URL=sqlite://", "sqlite:///PATH"),
        ("SIGNOFF_DATABASE_URL=sqlite:///.env/ledger.db", "cannot be opened"),
        ("SIGNOFF_DATABASE_URL=mysql://me:hunter2@db/signoff", "postgresql://"),
        ("SIGNOFF_DATABASE_URL=postgresql://me:hunter2/signoff", "postgresql://"),
        ("SIGNOFF_DATABASE_URL=postgresql://me:a@hunter2@db/signoff", "%40"),
    ],
)
def test_a_mistake_in_dot_env_is_named_and_shows_no_password(sandbox, claude, line, words):
    os.environ.pop(line.partition("=")[0], None)
    sandbox.write(".env", line)

    result = signoff("run", "brief")

    assert (result.exit_code, claude.replies) == (2, [])
    assert words in result.stderr
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize(
    ("setting", "url"),
    [
        ("sqlite:///state/a.db", "sqlite:///{root}/state/a.db"),
        ("sqlite+aiosqlite:////var/a.db", "sqlite:////var/a.db"),
        ("postgres://me@db/a?sslmode=require", "postgresql+psycopg://me@db/a?sslmode=require"),
        ("postgresql+asyncpg:///a", "postgresql+psycopg:///a"),
    ],
)
def test_the_ledger_is_the_same_from_any_folder_and_in_any_spelling(tmp_path, setting, url):
    assert str(ledger_url(setting, tmp_path)) == url.format(root=tmp_path)


def test_a_repeated_key_is_named_without_its_values(sandbox):
    channel = "deliver:\n  - apprise: slack://hunter2\n    apprise: slack://hunter2"
    sandbox.write("deployments/brief.yaml", START + channel)

    with pytest.raises(UserError, match=r'5: .*duplicate key "apprise"\.\n'):
        Plan.load(Workspace(), "brief")


def test_two_files_of_one_name_are_refused(sandbox):
    sandbox.write("deployments/brief.yml", START)

    with pytest.raises(UserError, match="same name"):
        Plan.load(Workspace(), "brief")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_on_windows_read_the_same(sandbox, encoding):
    text = "task: Café “Müller”, €5\r\nrubric: rubrics/brief.yaml\r\ndeliver: [{telegram: '${C}'}]"
    (sandbox.root / "deployments/brief.yaml").write_bytes(text.encode(encoding))
    (sandbox.root / ".env").write_bytes("C=77\r\n".encode(encoding))

    deployment = Plan.load(Workspace(), "brief").deployment

    assert (deployment.task, deployment.deliver[0].telegram) == ("Café “Müller”, €5", "77")


def test_aliases_that_explode_are_refused(sandbox):
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 10)}]" for n in range(1, 10)]
    sandbox.write("deployments/brief.yaml", "\n".join(["k0: &k0 x", *levels]))

    assert "more than 100,000 values" in signoff("run", "brief").stderr


def test_a_state_folder_that_is_open_to_others_is_closed(tmp_path):
    (tmp_path / "deployments").mkdir()
    (tmp_path / ".signoff").mkdir(mode=0o755)

    assert Workspace(tmp_path).state.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    ("typed", "task"),
    [
        ('"Our #1 rival" #1', "Our #1 rival"),
        ("|\n  Our #1 rival", "Our #1 rival"),
        ("Our rival # and why", "Our rival"),
        ("Our rival  #1", "Our rival"),
        ("Our C# rival\n#1 is next", "Our C# rival"),
    ],
)
def test_quoted_text_and_real_comments_are_no_mistake(sandbox, typed, task):
    rest = "rubric: rubrics/brief.yaml #ours\nschedule:\n  active: false\n  cron: 0 7 * * 1 #weekly"
    sandbox.write("deployments/brief.yaml", f"task: {typed}\n{rest}")

    assert Plan.load(Workspace(sandbox.root), "brief").deployment.task == task
