"""Both tasks from consent to thanks, in Chromium at the size of a phone."""

import contextlib
import shutil
import threading

import pytest
from playwright.sync_api import expect

import moodgen
from moodgen.study.records import read_records
from moodgen.study.store import Store

COUNT_ENDINGS = """window.endings = 0;
window.Audio = class extends Audio {
  constructor() { super(); this.addEventListener("ended", () => endings++); }
};"""
MARKUP = "<b>x</b>"
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("swept") / "set"
    moodgen.sweep(folder, grid=3, seconds=1, formats=["ogg"], jobs=1)
    return folder


@pytest.fixture
def folder(swept, tmp_path):
    return shutil.copytree(swept, tmp_path / "set")


@pytest.fixture
def page(browser):
    faults = []
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    with browser.new_context(**phone) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
    assert not faults


@contextlib.contextmanager
def serving(folder, task, **settings):
    server = moodgen.Study(folder).server(task, **settings)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield f"http://{server.address}/"
    finally:
        server.stop()
        thread.join()


def button(page, name):
    return page.get_by_role("button", name=name)


def heading(page):
    return expect(page.get_by_role("heading", level=1))


def test_rating_with_a_lost_reply_and_a_reload(page, folder, tmp_path):
    def rate():
        expect(page.get_by_label("How pleasant")).to_be_enabled()
        page.get_by_label("How pleasant").press("End")
        page.get_by_label("How much energy").tap()
        expect(button(page, "Next")).to_be_disabled()
        page.eval_on_selector_all("[type=radio][value='4']", "all => all.forEach(e => e.click())")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        button(page, "Next").tap()

    def lose_reply(route):
        route.fetch()
        route.abort()

    (consent := tmp_path / "consent.txt").write_text(f"First.\n\n{MARKUP}")
    chosen = {"clips": 1, "repeats": 1, "moods": True, "completion_code": MARKUP}
    with serving(folder, "ratings", consent=consent, listen_s=0.3, **chosen) as url:
        page.goto(f"{url}?PROLIFIC_PID={MARKUP}")
        expect(page.get_by_text(MARKUP)).to_be_visible()
        button(page, "I agree").tap()
        heading(page).to_have_text("Practice piece")
        expect(page.get_by_label("How pleasant")).to_be_disabled()
        button(page, "Play").tap()
        page.route("**/answer", lose_reply, times=1)
        rate()
        expect(page.get_by_role("alert")).to_contain_text("Waiting")
        heading(page).to_have_text("Piece 2 of 3")
        page.add_init_script(COUNT_ENDINGS)
        page.reload()
        heading(page).to_have_text("Welcome back")
        button(page, "Go on").tap()
        page.wait_for_function("() => endings === 1")
        button(page, "Play").tap()
        page.wait_for_function("() => endings === 2")
        rate()
        heading(page).to_have_text("Piece 3 of 3")
        rate()
        expect(page.locator("#code")).to_have_text(MARKUP)
    people, responses = read_records(Store(folder))
    assert [person.url_id for person in people] == [MARKUP]
    assert [each.kind for each in responses] == ["practice", "first", "repeat"]
    assert {(each.rating, each.moods) for each in responses} == {((1, 0), (4,) * 12)}
    assert responses[1].replays == 1 < responses[1].listened_s


def test_describing_stopping_and_sharing_a_browser(page, folder):
    def describe(number, words):
        heading(page).to_have_text(f"Piece {number}")
        page.get_by_label("Which words").fill(words)
        page.keyboard.press("Enter")

    with serving(folder, "words", listen_s=0.1) as url:
        page.goto(url)
        button(page, "I agree").tap()
        button(page, "Play").tap()
        describe(1, "a b c d e f")
        expect(page.get_by_role("alert")).to_have_text("Please give one to five words.")
        describe(1, f"dark {MARKUP}")
        heading(page).to_have_text("Piece 2")
        button(page, "Stop").tap()
        page.reload()
        heading(page).to_have_text("Welcome back")
        button(page, "different person").tap()
        button(page, "I agree").tap()
        button(page, "Play").tap()
        for number in range(1, 6):
            describe(number, "calm")
        expect(page.get_by_role("listitem")).to_have_text([f"dark, {MARKUP}"])
        button(page, "Go on").tap()
        heading(page).to_have_text("Piece 6")
    said = moodgen.Study(folder).results().word_map
    assert (said.n_raters, said.n_answers, list(said.mood_words)) == (2, 6, ["calm"])
