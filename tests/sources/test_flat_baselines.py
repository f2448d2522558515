"""Baselines from ledger format 0001. The file holds what that release made of these sources."""

import json
from io import BytesIO
from pathlib import Path

import pytest
from reportlab.pdfgen.canvas import Canvas

from signoff.core.snapshot import Snapshot
from signoff.sources.changes.lines import compare
from tests.sources.reading import read

STORED = Path(__file__).with_name("flat_baselines.json")


def pdf(price):
    file = BytesIO()
    canvas = Canvas(file)
    for y, plan, amount in ((700, "Plan", "Price"), (685, "Team", price), (670, "Pro", "$99")):
        canvas.drawString(72, y, plan)
        canvas.drawString(200, y, amount)
    canvas.drawString(72, 600, "These prices hold for all of our inter-")
    canvas.drawString(72, 586, "national customers.")
    canvas.save()
    return file.getvalue()


def feed(price):
    return (
        "<rss><channel><item><guid isPermaLink='false'>1</guid><title>Prices</title>"
        "<pubDate>03.12.2026</pubDate>"
        f"<description><![CDATA[Team is <del>$59</del> {price}.<p>Pro is $19<sup>99</sup>]]>"
        "</description></item></channel></rss>"
    ).encode()


SOURCES = {
    "a.pdf": pdf,
    "a.xml": feed,
    "a.json": lambda price: json.dumps({"plans": [{"name": "Team", "price": price}]}).encode(),
    "a.html": lambda price: f"<h1>Prices</h1>\n<p>Team is <b>{price}</b>.</p>\n".encode(),
    "a.md": lambda price: f"# Prices\n\nTeam is **{price}**.\n\n- Pro is ~~$99~~\n".encode(),
    "a.txt": lambda price: f"Prices\n======\n\nTeam is {price}.\n".encode(),
}


@pytest.mark.parametrize(
    ("way", "name"),
    [key.split() for key in json.loads(STORED.read_text("utf-8"))],
)
def test_only_a_real_change_is_reported_after_an_upgrade(site, tmp_path, way, name):
    baseline = Snapshot.model_validate(json.loads(STORED.read_text("utf-8"))[f"{way} {name}"])

    def marked(price):
        (tmp_path / name).write_bytes(data := SOURCES[name](price))
        source = site.file(f"/{name}", data, "text/plain") if way == "url" else tmp_path / name
        [now] = read(source, baseline=baseline)
        return [(line.mark, line.text) for line in compare(baseline, now) if line.mark]

    assert marked("$49") == []
    (_, was), (_, now), *_ = changes = marked("$94")
    assert ("$49" in was, "$94" in now) == (True, True), changes
