"""Single behaviours of an event's console and show. `test_rehearsal.py` plays a whole evening."""

import json
from pathlib import Path

from playwright.async_api import expect

from support.browsing import http, press
from support.hosting import OUT, serving
from tokenbrawl.server import play_match_async

SHOW_FRAME = """async (frame) => {
    for (const replayFrom of [undefined, frame]) {
        const data = { speed: 1, playing: false, sound: false, replayFrom };
        dispatchEvent(new MessageEvent("message", { origin: location.origin, data }));
    }
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
}"""


async def test_seeding_in_order_asks_for_a_name_and_then_puts_the_chosen_first(browser):
    async with serving("bot:rush", "bot:turtle", signup=True) as server:
        secret = json.loads((OUT / "organiser.json").read_text())["secret"]
        console = await browser.open(f"{http(server.url).rstrip('/')}/admin#{secret}")
        await press(console, "Seed in order")
        await press(console, "Save")
        await expect(console.locator("#dialog-refusal")).to_have_text("Choose at least one name.")
        await console.locator(".order").get_by_text("bot:turtle").click()
        await press(console, "Save")
        await expect(console.locator("#roster bdi")).to_have_text(["bot:turtle", "bot:rush"])


async def test_the_show_marks_a_remark_on_an_earlier_decision(browser, cli):
    await play_match_async("standin:spender", "bot:random", out="match.tbr")
    cli("export", "match.tbr", "match.html")
    page = await browser.replay(f"{Path('match.html').absolute().as_uri()}?show")
    said = set()
    for decision in range(12):
        await page.evaluate(SHOW_FRAME, 30 * decision + 1)
        said.add(await page.locator("#commentary").text_content())
    earlier = {text.removeprefix("Earlier: ") for text in said if text.startswith("Earlier: ")}
    assert earlier and earlier <= said, said
