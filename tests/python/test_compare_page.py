"""upres-compare's page in headless Chromium, made from a file whose name is full of markup."""

import shlex
import shutil

import pytest
from python_support import compare
from support.ffmpeg import encode
from support.settings import OUTPUT
from support.video import scene

NAME = """-<img src=x onerror=alert(1)> &amp; "it's" $script: %d <!--<script>é.mp4"""
FILTER = "lutsr,metadata=add:key=a:value='</script><b>'"


@pytest.mark.slow
def test_the_page(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    encode(scene(frames=6, size=(192, 108)), tmp_path / "clip.mp4").rename(tmp_path / NAME)
    compare("--shrink", "-f", FILTER, "-f", "srcnn", "--", NAME, cwd=tmp_path)
    (file,) = tmp_path.glob("*.html")

    with playwright.sync_playwright() as driver:
        # The flag keeps Chromium's own services from looking any host up.
        browser = driver.chromium.launch(
            executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        page = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"]).new_page()
        mishaps = []
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda mishap: mishaps.append(mishap))
        page.on(
            "request", lambda request: request.url.startswith(("file:", "data:")) or mishaps.append(request)
        )
        page.goto(file.as_uri())
        page.screenshot(path=OUTPUT / "compare.png", full_page=True)
        check_text(page)
        check_wipe(page)
        check_choices(page, playwright.expect)
        check_zoom(page)
        assert mishaps == []


def check_text(page):
    assert page.text_content("h1") == NAME and page.title().startswith(NAME)
    assert page.locator("td button").all_text_contents() == ["Lanczos", FILTER, "srcnn"]
    assert [page.locator(tag).count() for tag in ("img", "script", "b")] == [2, 2, 0]
    assert {"PSNR, dB", "XPSNR, dB", "SSIM"} <= set(page.locator("th").all_text_contents())
    assert [page.locator(each).count() for each in ("#trade-off circle", "#timeline polyline")] == [3, 3]
    assert "NaN" not in page.inner_text("body") + page.inner_html("#charts")


def check_wipe(page):
    """Moving the line over a patch changes it from the right side's picture to the left side's."""
    stage = page.locator("#stage").bounding_box()
    patch = {"x": stage["x"] + 0.6 * stage["width"], "y": stage["y"] + 60, "width": 80, "height": 80}
    right = page.screenshot(clip=patch)
    page.hover("#wipe")
    page.mouse.down()
    page.mouse.move(stage["x"] + 0.8 * stage["width"], stage["y"] + 100)
    page.mouse.up()
    assert page.get_attribute("#wipe", "aria-valuenow") == "80"
    assert page.screenshot(clip=patch) != right
    page.keyboard.press("s")
    assert page.screenshot(clip=patch) == right


def check_choices(page, expect):
    pictures = set()
    for action in "2", "]", "]", "4", "1":
        page.keyboard.press(action)
        assert (
            page.evaluate("async () => (await document.images[0].decode(), document.images[0].naturalWidth)")
            == 192
        )
        pictures.add(page.get_attribute("#right-side img", "src"))
    assert len(pictures) == 5

    page.click("tbody tr:nth-child(3)")
    page.click("#copy")
    expect(page.locator("#copy")).to_have_text("Copied")
    words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert words[words.index("-i") + 1] == f"file:{NAME}"
    assert words[words.index("-vf") + 1].endswith("srcnn=scale=2")

    before = page.inner_html("#trade-off")
    page.click("#metrics >> text=SSIM")
    assert page.inner_html("#trade-off") != before


def check_zoom(page):
    def boxes():
        return [page.locator(f"#{side}-side img").bounding_box() for side in ("left", "right")]

    for display in "none", "":  # as in a frame that is hidden for a while
        page.eval_on_selector("#stage", "(stage, display) => stage.style.display = display", display)
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.click("#zooms >> text=8×")
    before = boxes()
    assert (before[0]["width"], before[0]["height"]) == (8 * 192, 8 * 108)
    page.hover("#stage", position={"x": 300, "y": 200})
    stage = page.locator("#stage").bounding_box()
    page.mouse.down()
    page.mouse.move(stage["x"] + 340, stage["y"] + 200)
    page.mouse.up()
    left, right = boxes()
    assert left == right and left["x"] == before[0]["x"] + 40
