"""Both pages in each browser, whose playback and keyboard handling differ."""

import re

import browsers
import made_up
import numpy as np
import pytest
import soundfile
from browsers import Tab
from selenium.webdriver import ActionChains, Keys

from trace_audio.reporting.listening import render

pytestmark = pytest.mark.slow
START, SECONDS = 7, 200  # of the range that was scored
SPANS = [(20, 20.3, 1.0), (190, 190.3, 5.0)]
AUDIO = "document.querySelector('audio')"
# Counts the samples that come out, so the answer does not depend on how busy the machine is.
RECORD = f"""(() => {{
  const context = new AudioContext(), tap = context.createScriptProcessor(4096, 1, 1);
  window.heard = {{ lead: 0, quiet: 0, loud: false }};
  tap.onaudioprocess = (event) => event.inputBuffer.getChannelData(0).forEach((sample) => {{
    heard.loud ||= Math.abs(sample) > 0.3;
    heard.quiet = sample ? 0 : heard.quiet + 1 / context.sampleRate;
    if (sample && !heard.loud) heard.lead += 1 / context.sampleRate;
  }});
  context.createMediaElementSource({AUDIO}).connect(tap).connect(context.destination);
  addEventListener("click", () => context.resume(), true);
}})()"""


@pytest.fixture(scope="module", params=browsers.PROGRAMS)
def browser(request):
    with browsers.start(request.param) as browser:
        browser.set_window_size(1200, 1000)
        yield browser


@pytest.fixture(scope="module")
def listening_page(tmp_path_factory):
    """A faint hum with a loud tone in each span, after noise that takes more bits to encode."""
    folder = tmp_path_factory.mktemp("listening")
    times = np.arange((START + SECONDS) * 16_000) / 16_000 - START
    loud = sum((start <= times) & (times < end) for start, end, _ in SPANS)
    samples = np.sin(2 * np.pi * 440 * times) * (0.02 + 0.6 * loud)
    samples += np.random.default_rng(0).normal(0, 0.02, len(times)) * (times < 100)
    soundfile.write(folder / "a.wav", samples, 16_000)
    result = made_up.result(folder / "a.wav", SECONDS, SPANS, start=START)
    (folder / "page.html").write_text(render([result], made_up.shipped()))
    return folder / "page.html"


@pytest.fixture
def tab(browser, listening_page):
    tab = Tab(browser, listening_page)
    tab.until("document.querySelector('.status').textContent")
    yield tab
    assert tab.value("faults") == []


def status(tab):
    """The cursor's time, and the two ends of the view, once they have been drawn."""
    tab.browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
    found = re.findall(r"(\d+):([\d.]+)", tab.texts(".status")[0])
    return [60 * int(minutes) + float(seconds) for minutes, seconds in found]


def test_a_span_is_heard_a_second_after_its_click_and_then_stops(tab):
    tab.value(RECORD)
    # WebKitGTK can deadlock if a seek comes while it connects the tap, so sound flows first.
    for condition in "heard.lead > 0", f"{AUDIO}.paused && heard.quiet > 0.5":
        tab.find("[data-do=play]").click()
        tab.until(condition)
    tab.value("heard.lead = 0")
    tab.find(".span").click()
    tab.until(f"heard.loud && {AUDIO}.paused")
    assert tab.value("heard.lead") == pytest.approx(1, abs=0.15)
    assert START + 191.25 < status(tab)[0] < START + 194
    tab.find("[data-do=play]").click()
    tab.until(f"{AUDIO}.currentTime > 192.5")


def test_by_keyboard_a_span_is_chosen_looped_and_slowed(tab):
    tab.press(Keys.TAB * 3)  # a link, the strongest span, and the other
    assert tab.value("document.activeElement.textContent") == "0:27.00 to 0:27.30"
    tab.value(f"window.jumps = [], {AUDIO}.onseeking = () => jumps.push({AUDIO}.currentTime), 0")
    tab.press(Keys.ENTER, "l")
    tab.until(f"{AUDIO}.currentTime > 19.5 && (jumps.length = 0, true)")
    assert tab.until("jumps.length && jumps[0]") == pytest.approx(19, abs=0.3)
    tab.press("s", "s")
    tab.until(f"{AUDIO}.playbackRate == 0.5 && !{AUDIO}.paused")
    tab.press("n")
    assert tab.texts(".span[aria-current=true]") == ["3:17.00 to 3:17.30"]
    tab.press("k")
    tab.until(f"{AUDIO}.paused && {AUDIO}.currentTime >= 188.9")
    tab.press(Keys.ARROW_LEFT)
    assert tab.texts("[aria-current=true], [aria-pressed=true]") == []


def test_zooming_keeps_the_chosen_span(tab):
    tab.find("[data-do=whole]").click()
    assert status(tab)[1:] == [START, START + SECONDS]
    for key in "++++++--":
        tab.press(key)
        _, left, right = status(tab)
        assert left <= START + 190 < START + 190.3 <= right < left + SECONDS / 2


def test_the_picture_is_drawn_and_a_click_on_a_span_in_it_plays(tab):
    canvas = tab.find("canvas")
    tab.find("[data-do=whole]").click()
    pixel = "document.querySelector('canvas').getContext('2d').getImageData(500, 120, 1, 1)"
    tab.until(f"{pixel}.data[3] == 255")  # in the spectrogram
    tab.value("document.querySelector('canvas').scrollIntoView({block: 'center'})")
    x = round(canvas.size["width"] * (20 / SECONDS - 0.5))
    ActionChains(tab.browser, duration=0).move_to_element_with_offset(
        canvas, x, 0
    ).click().perform()
    tab.until(f"{AUDIO}.currentTime > 19")
    assert tab.texts(".span[aria-current=true]") == ["0:27.00 to 0:27.30"]


def test_the_report_sorts_filters_and_shows_its_figures(browser, finished):
    tab = Tab(browser, finished.results / "report.html")
    tab.value("document.querySelectorAll('details').forEach((part) => (part.open = true))")
    tab.value("[...document.images].forEach((image) => (image.loading = 'eager'))")
    tab.until("[...document.images].every((image) => image.naturalWidth)")
    tab.find("#results th button.sort").send_keys(Keys.ENTER)
    rising = tab.texts("#results td:first-child")
    tab.press(Keys.ENTER)
    assert tab.texts("#results td:first-child") == rising[::-1] != rising
    tab.find("input[data-filter=controls]").send_keys("no such row")
    assert tab.texts("#controls tbody tr:not([hidden])") == [] != tab.texts("#controls tbody tr")
    assert tab.value("faults") == []
