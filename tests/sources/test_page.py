from datetime import date

import httpx2
import pytest

from signoff.sources.download import Download, Unreadable
from signoff.sources.page import read_page

URL = "https://acme.test/blog/launch"
PROSE = "<p>Teams that ship every week tell us that planning takes up far too much time.</p>"
MENU = "<nav><a href='/'>Home</a> <a href='/login'>Log in</a></nav>"
FOOTER = f"<footer>{PROSE * 12} © 2024 Acme</footer>"


def read(html, landed=URL, address=URL, charset="utf-8", **options):
    headers = httpx2.Headers({"content-type": f"text/html; charset={charset}"})
    return read_page(address, Download(landed, 200, headers, html.encode(charset)), **options)


def test_the_text_is_what_a_reader_sees():
    page = read(
        "<title>Plans &amp;\n prices</title><h1>Pla<b>ns</b></h1><script>no</script><!-- no -->"
        "<p title=no>Zażółć<br>gęślą<i hidden>no</i><i style='display: none'>no</i></p>"
        "<template>no</template><table><tr><th>Pro<td><td><p>$49<sup>99</sup><p>a month</table>"
        "<pre>a\nb</pre><footer><a href='../about'>About</a><a href='mailto:a@b'></a></footer>",
        charset="iso-8859-2",
    )
    assert page.text == "Plans\nZażółć\ngęślą\nPro | | $49.99 a month\na\nb\nAbout"
    assert (page.title, page.links) == ("Plans & prices", ("https://acme.test/about",))


def test_deep_nesting_is_read():
    assert read("<div>" * 3000 + "deep").text == "deep"


def test_select_and_ignore_choose_the_parts():
    html = "<p>Ad</p><div>Pro <div>$49<b><b>today</b></b></div></div>"
    assert read(html, select="div", ignore=["b"]).text == "Pro\n$49"
    with pytest.raises(Unreadable, match="finds no text"):
        read(html, select="#gone")
    with pytest.raises(Unreadable, match="not a CSS selector"):
        read(html, ignore=["p[["])


def json_ld(data):
    return f'<script type="application/ld+json">{data}</script>'


@pytest.mark.parametrize(
    "markup",
    [
        '<meta property="article:published_time" content="2025-03-04T23:00:00-08:00">',
        '<meta name="DC.date" content="March 4, 2025">',
        json_ld('{"@graph": [{"@type": "NewsArticle", "datePublished": "2025-03-04"}]}'),
        '<article><time datetime="2025-03-04"></time><time datetime="2025-06-01"></time></article>',
        '<span itemprop="datePublished">4 March 2025</span>',
        '<abbr itemprop="datePublished" title="2025-03-04T12:06:00-08:00">12:06 PM</abbr>',
        "<h1>Launch</h1><p>By Ann Lee · March 4th, 2025 · 3 min read</p>",
        "<p>4. März 2025</p><h1>Start</h1>",
        "<h1>Launch</h1><b>Updated</b> <i>16 Jan 2026</i> <b>Published:</b> <i>4 Mar 2025</i>",
        '<meta name="date" content="2026-01-16"><h1>Launch</h1><p>March 4, 2025</p>',
        '<article>Updated <time datetime="2026-01-16"></time> <p><time datetime="2025-03-04">',
        '<article><h1>Hi</h1>March 4, 2025 <p>Updated <time datetime="2026-01-16">Friday</time>',
    ],
)
def test_the_date_is_the_one_that_the_page_states(markup):
    assert read(markup + PROSE).published == date(2025, 3, 4)


@pytest.mark.parametrize(
    "markup",
    [
        '<meta itemprop="copyrightYear" content="2025"><footer>© 2025</footer>',
        '<meta property="article:modified_time" content="2025-03-04">',
        '<meta name="date" content="2025-03">',
        "<p>The offer began on 2025-03-04.</p><img src='/2025/03/04/a.png'>",
        json_ld('{"@type": "WebPage", "datePublished": "2019-03-04"}') + json_ld("{broken"),
        '<li><time datetime="2025-03-04"></time><li><time datetime="2025-02-01"></time>',
        '<aside><time datetime="2025-03-04"></time></aside>',
        '<article>Last updated on <time datetime="2026-01-16">16 January 2026</time></article>',
        '<h1>Hi</h1><b>Updated</b> <i>on</i> <time datetime="2026-01-16">Jan 16, 2026</time>',
        '<h1>Hi</h1><p><time datetime="2026-01-16">Jan 16, 2026</time> (updated)</p>',
        '<h1>Hi</h1><p class=post-updated><time datetime="2026-01-16">Jan 16, 2026</time></p>',
        "<h1>Sale</h1><p>Offer ends March 4, 2025</p><p>Next one:</p><p>4 April 2025</p>",
        "<h1>News</h1><p>4 March 2025</p><p>3 March 2025</p><p>2 March 2025</p>",
    ],
)
def test_a_date_is_never_guessed(markup):
    assert read(markup + PROSE).published is None


@pytest.mark.parametrize(
    ("html", "problem"),
    [
        (f"<title>Page not found | Acme</title>{MENU}<p>Try a search.</p>{FOOTER}", "soft 404"),
        (f"{MENU}<h1>Oops!</h1><p>We couldn’t find the page you were looking for.", "soft 404"),
        ("<h1>404</h1><p>Lost in space?", "soft 404"),
        ("<p>Sorry, this page doesn't exist.</p>", "soft 404"),
        ("<h1>Seite nicht gefunden</h1>", "soft 404"),
        ("<h1>acme.test</h1><p>This domain may be for sale!</p>", "parked"),
        (f"<h1>Big news</h1>{PROSE * 6}<div>Subscribe now to continue reading.</div>", "paywall"),
        (f"<h1>Big news</h1>{PROSE}<h2>This post is for paid subscribers</h2>", "paywall"),
        (json_ld('{"isAccessibleForFree": false}') + PROSE, "paywall"),
        ("<title>Just a moment...</title><p>acme.test</p>", "bot check"),
        ("<p>Please verify you are a human</p>", "bot check"),
        ("<title>Sign in</title><form>Email <input type=password></form>", "login"),
        ("<div id=root></div><script src=app.js></script>", "JavaScript.*try"),
        ("<noscript>You need to enable JavaScript to run this app.</noscript>", "JavaScript"),
        (f"{MENU}<div id=app>Loading...</div>{FOOTER}", "JavaScript"),
        ("<p> </p>", "blank"),
        ("<p>Hetki vain</p><form id=challenge-form></form>", "bot check"),
        ("<div id=consent><p>We use cookies to serve you.<p><a href=/ok>I agree</div>", "cookie"),
        ("<p>Wij gebruiken cookies voor je ervaring.<p><button>Akkoord</button>", "cookie"),
        ("<h1>An error occurred</h1><p>Please try again later.", "error page"),
        ("<h1>Down for maintenance</h1>", "error page"),
        ("<p>acme.test is parked free, courtesy of a registrar.</p>", "parked"),
        (f"{PROSE}<p>You need a subscription to read this article.", "paywall"),
        (f"{PROSE}<p>Please log in to continue.", "login"),
        ("<p>Please solve the CAPTCHA to continue.</p>", "bot check"),
        ("<h1>Welcome back</h1><input type=password>", "login"),
        ("<li>Menu" * 12 + "<h2>Hmm, that page seems to be missing</h2>", "soft 404"),
        (f"<title>Page Not Found</title><h1>Page not found</h1>{PROSE * 10}", "soft 404"),
        (f"{PROSE}<aside class=paywall>Already a subscriber? Log in.</aside>", "paywall"),
        ("<h1>Log in to Acme</h1><input name=email>", "login"),
    ],
)
def test_a_stand_in_for_the_page_is_not_live(html, problem):
    with pytest.raises(Unreadable, match=problem):
        read(html)


@pytest.mark.parametrize(
    "html",
    [
        "<p>Pro costs $49.</p><script src=stats.js></script>",
        "<noscript>Please enable JavaScript.</noscript><p>We are closed today.</p>",
        f"<h1>How to fix 404 Not Found errors</h1>{PROSE}",
        f"<title>404 Not Found - HTTP</title>{PROSE * 12}",
        f"<h1>Paywalls</h1>{PROSE}<p>Readers hate to see “Subscribe to continue reading”.</p>",
        f"<p>Subscribe to continue reading. So says every site now.</p>{PROSE * 8}",
        f"{PROSE}<blockquote>Hello. This domain is for sale.</blockquote>",
        json_ld('{"isAccessibleForFree": false}') + PROSE * 12,
        f"<h1>Pricing</h1><p>Pro: $9</p><form>Log in <input type=password></form>{FOOTER}",
        f"<p>Acme.com is for sale, the company said on Monday.</p>{PROSE}",
        "<h1>Pricing</h1><p>Pro $9</p><p>Sign up to continue</p>",
        "<h1>Pricing</h1><p>Free for small teams</p><div id=app></div><script></script>",
        "<a>Log in</a><h1>Pricing</h1><p>Pro $9</p><form><input type=email>Subscribe</form>",
        "<h1>Plans</h1><p>Basic $9<p>Pro $49<p>Already a subscriber? Log in",
        "<h1>Status</h1><p>All is well<div id=cookies><p>We use cookies.<p><button>Accept</div>",
        "<h1>Status</h1><table><tr><td>Not found<td>3</table>",
        "<header><nav>Acme</nav><h1>Plans from $9</h1></header><script src=stats.js></script>",
    ],
)
def test_a_short_page_or_one_about_such_things_is_live(html):
    assert read(html).live


@pytest.mark.parametrize(
    ("path", "problem"),
    [("/", "home page"), ("/en-us/?ref=1", "home page"), ("/users/sign_in?next=x", "login")],
)
def test_a_redirect_away_from_the_page_is_not_live(path, problem):
    with pytest.raises(Unreadable, match=problem):
        read(PROSE * 12, landed=f"https://acme.test{path}")


@pytest.mark.parametrize(
    ("address", "landed"),
    [
        (URL, "https://acme.test/news/launch"),
        ("http://acme.test", "https://www.acme.test/en/"),
        ("https://acme.test/blog", "https://blog.acme.test/"),
        ("https://acme.test/old", "https://acme.test/ai"),
        ("https://acme.test/old", "https://acme.test/docs/auth/tokens"),
        ("https://acme.test/old", "https://acme.test/features/sso"),
    ],
)
def test_a_page_that_moved_is_live(address, landed):
    assert read(PROSE * 12, landed, address).live
