"""Every route, found by following the app's own links and forms. A new one is tried by default."""

import re
import shutil
import sqlite3
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from heldout.errors import UserError
from heldout.gradebook.links import add_link
from heldout.web.app import create_app
from heldout.web.server import public_url
from heldout.web.site import open_site
from tests.term import command
from tests.web.samples import HW3, LONG_NAME, MARKUP, Marker, Page

# What to type in a field that is required and empty, by its name or else its type.
TYPED = {"who": "s9", "zone": "UTC", "what": "excuse", "student": "s9", "line": "1"}
TYPED |= {"number": "1", "datetime-local": "2021-03-01T23:59", "text-1": "Reworded."}
ALWAYS_TYPED = ("line", "student", "text-1")
DECIDES_NOTHING = ("leave", "home.names", "home.preview", "export.fill", "export.make_term")


@contextmanager
def serving(source, folder):
    shutil.copytree(source, folder)
    with open_site(folder) as site:
        app = create_app(site)
        yield app, site, Marker(app, site, "TA one")


def endpoint(app, address, method):
    return app.url_map.bind("localhost").match(urlsplit(address).path, method)[0]


def filled(form):
    fields = dict(form.fields)
    for field in form.element.select("[name]"):
        name = field["name"]
        if name in ALWAYS_TYPED or (field.has_attr("required") and not any(fields[name])):
            fields[name] = TYPED.get(name) or TYPED.get(field.get("type"), "Some words.")
    return fields


@pytest.fixture(scope="module")
def found(graded_class, tmp_path_factory):
    """A class in the middle of marking, and an example of each route: (method, address, fields)."""
    folder = tmp_path_factory.mktemp("routes") / "out"
    with serving(graded_class, folder) as (app, site, ta):
        command("explain", folder, "--task", "hoeffding_bound")  # which finds a slip to credit
        ta.send(ta.open("deadline").form("/set"), time="2020-03-01T23:59", zone="UTC")
        ta.send(ta.student("s1").form("/request"), reason=MARKUP)
        command("choose", folder, "s6", 6, "--reason", "So.")
        command("adjust", folder, "s6", "tweak", 1, "--reason", "So.")
        command("choose", folder, "s6", 9, "--reason", "So that the mark needs a second look.")
        ta.mark("s2", 1, comment=MARKUP)
        command("rename", folder, "s9", "--name", "A Stranger", "--reason", "For a suggestion.")
        examples, pages = {"enter": ("GET", f"/link/{ta.secret}", None)}, {}
        waiting = ["/", f"{HW3}/student?student=s1"]
        for address in waiting:
            response = ta.client.get(address, follow_redirects=True)
            assert response.status_code == 200, address
            examples.setdefault(endpoint(app, address, "GET"), ("GET", address, None))
            if response.mimetype != "text/html":
                continue
            page = pages[address] = Page(response)
            for form in page.forms():
                example = ("POST", form.action, filled(form))
                examples.setdefault(endpoint(app, form.action, "POST"), example)
                for box in form.element.select("[data-preview]"):
                    example = ("POST", box["data-preview"], {"token": form.fields["token"]})
                    examples.setdefault(endpoint(app, example[1], "POST"), example)
            for link in (a["href"] for a in page.soup.select("a[href^='/']")):
                alike = sum(_shape(link) == _shape(other) for other in waiting)
                if link not in waiting and alike < (2 if re.search(r"/\d", link) else 12):
                    waiting.append(link)
        assert set(examples) == set(app.view_functions), "link to each route from some page"
    return folder, ta.secret, examples, pages


def _shape(address):
    return re.sub(r"\d+|\?.*", "", address)


@pytest.fixture
def again(found, tmp_path):
    """The same class and the same link, in a server that has just started."""
    folder, secret, examples, _ = found
    shutil.copytree(folder, tmp_path / "out")
    with open_site(tmp_path / "out") as site:
        client = create_app(site).test_client()
        client.get(f"/link/{secret}")
        yield client, site, examples


def rows(site):
    return site.book.rows("SELECT (SELECT count(*) FROM decisions), (SELECT count(*) FROM changes)")


def assert_refused(client, site, examples, status, **options):
    before = rows(site)
    for name, (method, address, fields) in examples.items():
        response = client.open(address, method=method, data=fields, **options)
        page = Page(response)
        assert page.status == status, name
        assert not re.search("hw3|Student|学生|Words of|TA one", page.text("#page")), name
        assert "Set-Cookie" not in response.headers, name
    assert rows(site) == before


def test_with_no_link_nothing_is_shown_or_saved(again):
    client, site, examples = again
    client.delete_cookie(site.cookie)
    unknown = {"enter": ("GET", "/link/0123abcd", None), "none": ("GET", "/a/other/", None)}
    assert_refused(client, site, examples | unknown, 403)


@pytest.mark.parametrize("how", [["--withdraw"], []], ids=["withdrawn", "replaced"])
def test_a_link_stops_working_at_once(again, how):
    client, site, examples = again
    assert client.get(f"{HW3}/").status_code == 200
    command("link", site.book.folder, "ta ONE", *how)
    assert_refused(client, site, examples, 403)


def test_the_wrong_method_is_refused(again):
    client, site, examples = again
    for wrong in ({"GET": "POST", "POST": "GET"}, {"GET": "PUT", "POST": "DELETE"}):
        swapped = {name: (wrong[method], *rest) for name, (method, *rest) in examples.items()}
        assert_refused(client, site, swapped, 405)


def test_another_host_name_is_refused(again):
    client, site, examples = again
    for host in ("marking.invalid", "localhost.marking.invalid:80"):
        assert_refused(client, site, examples, 400, headers={"Host": host})


def test_a_form_from_elsewhere_is_refused(again):
    client, site, examples = again
    forms = {name: example for name, example in examples.items() if example[0] == "POST"}
    for origin in ("http://marking.invalid", "http://localhost:9", "null"):
        assert_refused(client, site, forms, 403, headers={"Origin": origin})
    for token in ("", "0" * 32, "令牌"):
        wrong = {name: (m, a, fields | {"token": token}) for name, (m, a, fields) in forms.items()}
        assert_refused(client, site, wrong, 403)


def test_a_repeat_changes_nothing_even_after_a_restart(found, tmp_path):
    folder, secret, examples, _ = found
    for name, (method, address, fields) in examples.items():
        (tmp_path / name).mkdir()
        shutil.copy(folder / "gradebook.sqlite", tmp_path / name)
        states = []
        for times in (2, 1):
            with open_site(tmp_path / name) as site:
                client = create_app(site).test_client()
                states = states or [rows(site)]
                for _ in range(times):
                    client.get(f"/link/{secret}")
                    response = client.open(address, method=method, data=fields)
                    assert response.status_code in (200, 303), (name, Page(response).text())
                    states.append([rows(site), response.location])
        before, first, *repeats = states
        assert repeats == [first, first], name
        assert (first[0] == before) == (method == "GET" or name in DECIDES_NOTHING), name


def test_a_damaged_form_is_refused_or_saved_but_never_breaks_the_app(again):
    client, site, examples = again
    for name, (method, address, fields) in examples.items():
        for damage in ("", "-1", "nan", "9" * 30, "\0\u202e <b>") if method == "POST" else ():
            kept = {key: fields[key] for key in ("token", "state", "rubric") if key in fields}
            client.get(examples["enter"][1])
            response = client.post(address, data=dict.fromkeys(fields, damage) | kept)
            assert response.status_code in (200, 303, 400, 404, 409), (name, damage)
            assert (response.location or "/a/").startswith("/a/")


def test_an_address_of_nothing_is_not_found(again):
    client, _, examples = again
    for name, (method, address, _) in examples.items():
        for wrong in {
            address.replace("hw3", "hw9"),
            re.sub(r"(?<=written/)\w+|(?<=code/)\w+|(?<=student=)[^&]*", "nothing", address),
            re.sub(r"/\d+(?=/|$)", "/" + "9" * 30, address),
        } - {address}:
            assert method == "POST" or client.get(wrong).status_code == 404, (name, wrong)


def test_what_students_wrote_stays_text(found):
    pages = found[3].values()
    assert sum(MARKUP in page.text() for page in pages) > 3
    assert any(LONG_NAME in page.text() for page in pages)
    for page in pages:
        assert page.html.count("<script") == 1 and not page.soup.select("[onerror]"), page.url


def test_a_link_is_kept_nowhere_and_sent_nowhere(found, again):
    client, site, examples = again
    secret = found[1]
    entered = client.get(f"/link/{secret}")
    assert entered.location == "/" and entered.headers["Referrer-Policy"] == "no-referrer"
    assert "HttpOnly" in entered.headers["Set-Cookie"]
    assert not any(secret in page.html for page in found[3].values())
    assert not any(secret.encode() in p.read_bytes() for p in found[0].rglob("*") if p.is_file())
    headers = client.get(f"{HW3}/").headers
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"


def test_a_full_disk_saves_nothing_and_shows_what_was_typed(ta, site, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    form, before = ta.answer("s1").form("/mark"), rows(site)
    with monkeypatch.context() as patch:
        patch.setattr("heldout.gradebook.changes.NewChange.note_form", full)
        page = ta.send(form, 503, line=1, comment="A long comment.")
    assert "Not saved" in page.text() and "disk is full" in page.text()
    assert "A long comment." in page.text() and rows(site) == before
    assert not ta.answer("s1").text("#marked")
    ta.send(form, line=1, comment="A long comment.")
    assert "gave 1 / 3" in ta.answer("s1").text("#marked")


def test_behind_a_proxy_the_app_answers_to_its_public_name(app, site):
    site.url = public_url("HTTPS://Marking.Invalid:443/", "127.0.0.1")
    client, there = app.test_client(), {"base_url": "https://marking.invalid"}
    entered = client.get(f"/link/{add_link(site.book, 'TA one')}", **there)
    assert "Secure" in entered.headers["Set-Cookie"]
    form = Page(client.get(f"{HW3}/written/tweak/1", **there)).form("/mark")
    fields, origin = form.fields | {"line": 1}, {"Origin": "https://marking.invalid"}
    assert client.post(form.action, data=fields, headers=origin, **there).status_code == 303
    assert client.get("/", base_url="https://other.invalid").status_code == 400


def test_under_a_path_every_address_stays_under_it(again, found):
    client, site, examples = again
    root = "/services/marking"
    site.url = public_url(f"https://hub.invalid{root}/", "127.0.0.1")
    there = {"base_url": f"http://127.0.0.1:8642{root}"}  # as a proxy asks
    entered = client.get(f"/link/{found[1]}", **there)
    assert entered.location == f"{root}/" and f"Path={root};" in entered.headers["Set-Cookie"]
    assert client.get(HW3, **there).location == f"{root}{HW3}/"
    for name, (method, address, fields) in examples.items():
        if name != "leave":
            fields = fields and fields | {"page": f"{root}{HW3}/log"}
            origin = {"Origin": "https://hub.invalid"}
            response = client.open(address, method=method, data=fields, headers=origin, **there)
            assert response.status_code not in (403, 500), name
            found = re.findall(rb'(?:href|action|src|data|preview)="(/[^"]*)', response.data)
            for link in (*map(bytes.decode, found), response.location or f"{root}/"):
                assert link.startswith(f"{root}/") and link.count(root) == 1, (name, link)


@pytest.mark.parametrize("path", ["//other.invalid", "/a/../b", "/a b", "/a?b=c"])
def test_a_path_that_a_browser_would_change_is_refused(path):
    with pytest.raises(UserError, match="--url is an address"):
        public_url(f"https://hub.invalid{path}", "127.0.0.1")
