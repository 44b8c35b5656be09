from pathlib import Path

import pygame
import pytest

from support.playing import play, records_in, rewrite
from support.provider import Say
from support.viewing import pixels, written
from tokenbrawl.replays import read_log
from tokenbrawl.server import play_match
from tokenbrawl.viewer.window.controls import CONTROLS


def test_it_plays_one_frame_per_update_and_space_pauses(user, demo):
    user.watch(demo)
    user.window.update(45)
    user.press("space")
    user.window.update(45)
    assert user.frame == 45
    user.press("space")
    user.window.update(5)
    assert user.frame == 50


def test_speeds_run_from_a_quarter_to_eight(user, demo):
    user.watch(demo)
    user.press("-", "-", "-")
    moved = []
    for key in "+=++++ ":
        user.press("home")
        user.window.update(8)
        moved.append(user.frame)
        user.press(key.strip() or "home")
    assert moved == [2, 4, 8, 16, 32, 64, 64]


def test_steps_by_frame_and_by_decision(user, demo):
    last = user.watch(demo).frames.last
    keys = ["left", ",", "right", "right", ".", ".", ",", "left", "left", "end", "right", "left", "home"]
    frames = []
    for key in keys:
        user.press(key)
        frames.append(user.frame)
    assert frames == [0, 0, 30, 60, 61, 62, 61, 60, 30, last, last, last - 150, 0]
    assert user.screen.playback.paused


def test_space_at_the_end_plays_it_again(user, demo):
    user.watch(demo)
    user.press("end", "space")
    user.window.update(3)
    assert user.frame == 3


def test_reading_mode_stops_at_every_reply_at_any_speed(user, demo):
    user.watch(demo)
    user.press("r", "+", "+", "+")
    stops = [0]
    while user.frame < user.screen.frames.last:
        user.window.update(40)
        stops.append(user.frame)
        if user.frame < user.screen.frames.last:
            user.press("space")
    assert stops[:-1] == sorted({30 * d["index"] for d in read_log(demo).summary()["decisions"]})


def test_next_blunder_visits_the_blunders_that_show_reports(user, blunders):
    decisions = read_log(blunders).summary(grades=True)["decisions"]
    expected = sorted({30 * d["index"] for d in decisions if d["label"] == "blunder"})
    assert len(expected) > 1
    user.watch(blunders)
    user.press("end")
    visited = []
    for _ in expected:
        user.press("n")
        visited.append(user.frame)
    assert visited == expected
    user.press("p")
    assert user.frame == expected[-2]


def test_one_key_finds_the_models_worst_decision_and_the_next_finds_the_bots(user, blunders):
    decisions = read_log(blunders).summary(grades=True)["decisions"]
    user.watch(blunders)
    for side in (0, 1):
        worst = max((d for d in decisions if d["side"] == side), key=lambda d: round(d["regret"], 9))
        user.press("w")
        assert user.frame == 30 * worst["index"]
        assert f"{worst['action']} gave away {worst['regret']:.2f}" in user.screen.status()


def test_a_match_without_errors_says_so(user):
    user.watch(play_match("bot:oracle", "bot:oracle").path)
    user.press("n")
    assert (user.frame, user.screen.status()) == (0, "Neither side made an error")


@pytest.mark.parametrize("key", ["m", "d", "o", "t", "h", "?", "f1"])
def test_a_toggle_changes_the_picture_and_changes_it_back(user, demo, key):
    user.watch(demo)
    user.press("right", "right")
    above = user.screen.picture.layout.timeline.top * 1280 * 3
    before = user.sees()
    user.press(key)
    assert user.sees()[:above] != before[:above]
    user.hold(key)
    user.hold(key)
    assert user.sees() == before


def test_every_button_does_what_its_key_does(user, blunders):
    keys = {command: key for control in CONTROLS for key, command in control.keys.items()}

    def after(act):
        screen = user.watch(blunders)
        user.press("right", "right")
        act()
        state = (
            vars(screen.playback),
            screen.display,
            screen.showing_help,
            user.window.full,
            type(user.screen),
        )
        if user.window.full:
            user.press("f11")
        user.window.quit()
        return state

    untouched = after(lambda: None)
    for command, area in user.watch(blunders).toolbar.buttons.items():
        clicked = after(lambda area=area: user.click(area.center))
        assert clicked == after(lambda command=command: user.press(keys[command])), command
        assert clicked != untouched, command


def test_the_timeline_is_clicked_and_dragged(user, demo):
    screen = user.watch(demo)
    area = screen.picture.timeline.area
    user.click(area.center)
    assert 0.4 < user.frame / (30 * len(screen.frames.steps)) < 0.5
    user.drag(area.center, (5000, 0))
    assert user.frame == screen.frames.last
    user.drag(area.center, (-50, 300))
    user.send(pygame.MOUSEMOTION, pos=area.center)
    assert user.frame == 0
    user.click(screen.picture.layout.stage.center)
    assert screen.playback.paused


async def test_a_long_reply_scrolls_to_its_last_line(user, provider, monkeypatch):
    provider.script = [Say("ACTION: jab", reasoning="\n".join(f"thought {n}" for n in range(300)))]
    await play(provider.agent())
    panel, lines = user.watch("match.tbr").picture.panels[0], written(monkeypatch)
    user.press("down", "down", "up", "page down", "page down", "page up")
    assert panel.first == panel.rows
    user.send(pygame.MOUSEMOTION, pos=panel.area.center)
    user.send(pygame.MOUSEWHEEL, y=-1)
    assert panel.first == panel.rows + 2
    lines.clear()
    user.drag(panel.scrollbar.center, panel.scrollbar.midbottom)
    assert {"thought 299", "REPLY", "ACTION: jab"} <= {text for text, _, _ in lines}
    user.press("right")
    assert panel.first == 0


@pytest.mark.parametrize("size", [(640, 480), (800, 600), (700, 1200), (3840, 2160)])
def test_the_window_resizes(user, demo, size):
    screen = user.watch(demo)
    user.window.frame.size = size
    user.window.update()
    buttons = list(screen.toolbar.buttons.values())
    assert screen.picture.layout.footer.bottomright == user.window.surface().size == size
    assert all(len(area.collidelistall(buttons)) == 1 for area in buttons)
    assert all(user.window.surface().get_rect().contains(area) for area in buttons)


def test_escape_closes_one_thing_at_a_time(user, demo):
    screen = user.watch(demo)
    user.press("f", "t", "h")
    states = []
    for _ in range(4):
        user.press("escape")
        states.append((screen.showing_help, screen.display.tall, user.window.full, len(user.window.screens)))
    assert states == [(0, 1, 1, 1), (0, 0, 1, 1), (0, 0, 0, 1), (0, 0, 0, 0)]


def test_q_and_the_close_button_quit(user, demo):
    user.watch(demo)
    user.press("q")
    assert not user.window.screens
    user.watch(demo)
    user.send(pygame.WINDOWCLOSE)
    assert not user.window.screens


def test_an_unfinished_log_is_followed_as_it_grows_and_hides_a_pending_reply(user, demo):
    data, live = demo.read_bytes(), Path("live.tbr")
    rewrite(live, records_in(demo)[:3])
    screen = user.watch(live)
    user.window.update(300)
    waiting = user.sees()
    assert (user.frame, screen.status()) == (30, "Unfinished: waiting for the replies to decision 2")
    rewrite(live, records_in(demo)[:4])
    user.window.update(12)
    assert screen.frames.log.match.pending
    assert user.sees() == waiting
    for size in range(live.stat().st_size, len(data), 777):
        live.write_bytes(data[:size])
        user.window.update(6)
    live.write_bytes(data)
    user.window.update(1200)
    followed = user.sees()
    user.watch(demo)
    user.window.update(1200)
    assert user.sees() == followed


def test_a_damaged_log_plays_as_far_as_it_is_valid(user, demo):
    data = bytearray(demo.read_bytes())
    data[len(data) * 2 // 3] ^= 1
    Path("bad.tbr").write_bytes(data)
    screen = user.watch("bad.tbr")
    assert 0 < len(screen.frames.steps) < 29
    assert screen.status().startswith("Stopped reading bad.tbr")


async def test_it_plays_before_the_solver_has_a_cache(user, monkeypatch, tmp_path):
    monkeypatch.setenv("TOKENBRAWL_CACHE", str(tmp_path / "empty"))
    await play("bot:rush", "bot:random", decisions=7)
    assert not (tmp_path / "empty").exists()
    screen = user.watch("match.tbr", wait=False)
    user.window.update(5)
    assert user.frame == 5
    user.until(lambda: screen.frames.grading.values)
    assert len(screen.frames.grading.grades) == len(read_log("match.tbr").summary()["decisions"])


def test_a_folder_is_a_list_to_pick_from(user, demo, blunders, monkeypatch):
    Path("logs/deep").mkdir(parents=True)
    for n in range(30):
        Path(f"logs/deep/demo{n}.tbr").write_bytes(demo.read_bytes())
    Path("logs/other.tbr").write_bytes(blunders.read_bytes())
    Path("logs/junk.tbr").write_text("junk")
    lines = written(monkeypatch)
    picker = user.browse("logs")
    user.press("end", "up", "page up", "down")
    assert picker.first <= picker.selected == 31 - 9
    assert "A wins by knockout" in {text for text, _, _ in lines}
    user.press("o", "t", "return")
    assert user.screen.title == "other.tbr"
    user.press("escape", "backspace", "backspace", "j", "return")
    assert user.screen is picker
    assert "not a Tokenbrawl Command Log" in picker.problem
    user.press("z", "return", "escape", "home")
    user.send(pygame.MOUSEWHEEL, y=-4)
    user.click((300, 100))
    assert user.screen.title == Path(picker.entries[4].key).name
    user.press("escape")
    before = pixels(user.window.surface())
    Path("logs/new.tbr").write_bytes(demo.read_bytes())
    user.window.update(90)
    assert (len(picker.entries), user.sees() != before) == (33, True)
    user.press("escape")
    assert not user.window.screens
