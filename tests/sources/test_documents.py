"""JSON, Markdown, plain text and DOCX."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from signoff.core.quotes import locate
from tests.sources.reading import read, values

OFFICE = "http://schemas.openxmlformats.org"
MARKDOWN = """\
# Prices

Team is ~~$59~~ **$49** a [month](https://acme.test/terms) for each <user>.

| Plan | Revenue (€m) |
|---|--:|
| Team | 1.5 |
"""


def docx(body, **parts):
    file = BytesIO()
    namespace = (
        f'xmlns:w="{OFFICE}/wordprocessingml/2006/main" '
        f'xmlns:r="{OFFICE}/officeDocument/2006/relationships"'
    )
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr(
            "word/document.xml", f"<w:document {namespace}><w:body>{body}</w:body></w:document>"
        )
        links = "".join(f'<Relationship Id="{n}" Type="t" Target="{n}.xml"/>' for n in parts)
        archive.writestr(
            "word/_rels/document.xml.rels",
            f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{links}</Relationships>',
        )
        for name, xml in parts.items():
            archive.writestr(f"word/{name}.xml", f"<w:part {namespace}>{xml}</w:part>")
    return file.getvalue()


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def row(*cells):
    return f"<w:tr>{''.join(f'<w:tc><w:p>{run(cell)}</w:p></w:tc>' for cell in cells)}</w:tr>"


WORD = docx(
    f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr>{run("Prices")}</w:p>'
    f"<w:p>{run('Team is ')}{run('$59', '<w:strike/>')}<w:del>{run(' $45')}</w:del>"
    f"<w:ins>{run(' $49')}</w:ins>{run(' a month for each &lt;user>.')}</w:p>"
    f"<w:tbl>{row('Plan', 'Revenue (€m)')}{row('Team', '1.5')}</w:tbl>"
)


@pytest.fixture(params=["file", "url"])
def saved(request, site, tmp_path):
    def save(name, content):
        data = content if isinstance(content, bytes) else content.encode()
        if request.param == "url":
            return read(site.file(f"/{name}", data, "application/octet-stream"))[0]
        (tmp_path / name).write_bytes(data)
        return read(tmp_path / name)[0]

    return save


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.md", MARKDOWN), ("a.MD", "\ufeff" + MARKDOWN.replace("\n", "\r\n")), ("a.docx", WORD)],
    ids=["markdown", "from-windows", "docx"],
)
def test_a_document_keeps_its_headings_strikes_and_tables(saved, name, content):
    found = saved(name, content)

    line = found.document.blocks[1]
    assert (line.headings, [line.text_of(span) for span in line.struck]) == (("Prices",), ["$59"])
    assert locate("$49 a month for each <user>", found.document)
    assert values(found) == {("Team", "Revenue (€m)"): ("1.5", 1_000_000, None)}


def test_hidden_text_in_a_word_file_is_not_read_and_a_double_line_strikes(saved):
    old, hidden = run("$59", '<w:strike w:val="0"/><w:dstrike/>'), run("39", "<w:vanish/>")
    shown = run(" $49", '<w:vanish w:val="0"/>')

    (line,) = saved("a.docx", docx(f"<w:p>{old}{shown}{hidden}</w:p>")).document.blocks

    assert (line.text, line.struck) == ("$59 $49", ((0, 3),))


def test_a_word_file_gives_the_headers_and_footers_that_it_shows(saved):
    section = (
        '<w:sectPr><w:headerReference w:type="default" r:id="header1"/>'
        '<w:headerReference w:type="first" r:id="header2"/>'
        '<w:footerReference w:type="default" r:id="footer1"/></w:sectPr>'
    )
    link = f'<w:hyperlink r:id="terms">{run("Prices exclude VAT")}</w:hyperlink>'
    file = docx(
        f"<w:p><w:pPr>{section}</w:pPr>{run('Team is $49')}</w:p>{section}",
        header1=f"<w:p>{run('Valid until March')}{run(' or so', '<w:vanish/>')}</w:p>",
        header2=f"<w:p>{run('Switched off')}</w:p>",
        footer1=f"<w:p>{link}</w:p><w:p>{run('2')}</w:p>",
    )

    found = saved("a.docx", file)

    assert (found.text, found.not_read) == (
        "Team is $49\nValid until March\nPrices exclude VAT",
        "",
    )


def test_comments_in_a_word_file_are_reported_as_unread(saved):
    body = f'<w:p>{run("Team is $49")}<w:r><w:commentReference w:id="0"/></w:r></w:p>'
    comment = f'<w:comment w:id="0"><w:p>{run("Now $59")}</w:p></w:comment>'

    found = saved("a.docx", docx(body, comments=comment))

    assert (found.text, found.not_read) == ("Team is $49", "comments")


def test_a_link_in_markdown_shows_its_address(saved):
    assert "month <https://acme.test/terms> for" in saved("a.md", MARKDOWN).text


@pytest.mark.parametrize(
    ("body", "why"),
    [("<w:p>", "damaged"), ("<w:p/>", "no text"), (" " * 51_000_000, "limit of 50 MB")],
    ids=["damaged", "empty", "swollen"],
)
def test_a_word_file_that_cannot_be_read_says_why(saved, body, why):
    assert why in saved("a.docx", docx(body)).problem


def test_plain_text_stays_as_it_was_written_under_its_headings(saved):
    text = "Prices\n======\n\n- Team is *$49*  a month"

    found = saved("a.txt", text)

    assert found.text == text
    assert (found.document.blocks[-1].kind, found.document.blocks[-1].headings) == (
        "item",
        ("Prices",),
    )


def test_a_csv_by_url_keeps_its_lines_and_knows_its_cells(site):
    text = ',Seats,Price\n"Team, yearly",,49\nPro,20,99'

    [found] = read(site.file("/a", text, "text/csv"))

    assert found.text == text
    assert values(found)["Team, yearly", "Price"][0] == "49"


def test_a_json_value_stands_under_its_keys_and_its_records_name(site):
    reply = '{"plans": [{"name": "Team", "usd": {"month": 49.90}}, {"name": "Pro", "seats": "20"}]}'

    [found] = read(site.file("/a", reply, "application/json"))

    assert [block.card for block in found.document.blocks] == ["Team", "Pro"]
    assert values(found)["Team", "usd", "month"][0] == "49.90"
    assert values(found)["Pro", "seats"][0] == "20"
