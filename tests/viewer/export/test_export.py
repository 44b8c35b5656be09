import json
import os
from pathlib import Path

import av
import numpy as np
import pygame
import pytest
from PIL import Image

from support import ROOT
from support.playing import run
from support.viewing import film_of, picture, pixels
from tokenbrawl.viewer.export.export import FrameRenderer


def drawn(log, frame, size):
    return pygame.surfarray.array3d(picture(film_of(log), frame, size)).swapaxes(0, 1).astype(int)


@pytest.mark.parametrize("size", [(800, 600), (3840, 2160)])
def test_a_png_is_that_tick(cli, demo, size):
    assert cli("export", demo, "new/a.PNG", "--tick", 130, "--size", "{}x{}".format(*size)).status == 0
    assert Image.open("new/a.PNG").convert("RGB").tobytes() == pixels(picture(film_of(demo), 130, size))


def test_a_gif_holds_the_range_in_real_time(cli, demo):
    report = json.loads(cli("export", demo, "a.gif", "--from", 120, "--to", 150, "--json").out)
    gif = Image.open("a.gif")
    assert (gif.n_frames, gif.info["duration"], gif.info["loop"]) == (report["frames"], 50, 0) == (11, 50, 0)
    gif.seek(10)
    assert abs(np.array(gif.convert("RGB")) - drawn(demo, 150, gif.size)).mean() < 3


def test_an_mp4_holds_the_range_at_its_speed(cli, demo):
    assert cli("export", demo, "a.mp4", "--from", 120, "--to", 160, "--speed", 2).status == 0
    with av.open("a.mp4") as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
        assert (len(frames), video.streams.video[0].average_rate) == (21, 60)
    assert abs(frames[-1] - drawn(demo, 160, (1280, 720))).mean() < 5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.avi"], ".png, .gif, .mp4 or .html"),
        (["a.png", "--tick", 99999], "ticks 0 to 990"),
        (["a.png", "--tick", -1], "ticks 0 to 990"),
        (["a.png", "--from", 3], "--tick"),
        (["a.gif", "--from", 9, "--to", 3], "after"),
        (["a.png", "--size", "big"], "WIDTHxHEIGHT"),
        (["a.png", "--size", "10x10"], "640x480"),
        (["a.mp4", "--size", "801x601"], "even"),
        (["a.gif", "--speed", "nan"], "0.25 to 8"),
        (["file/a.png"], "Cannot write"),
    ],
)
def test_bad_requests_name_the_cause(cli, demo, arguments, cause):
    Path("file").touch()
    done = cli("export", demo, *arguments)
    assert (done.status, cause in done.err) == (2, True), done.err
    assert [path.name for path in Path().iterdir()] == ["file"]


def test_a_log_is_never_overwritten_by_its_picture(cli, demo):
    Path("log.png").write_bytes(demo.read_bytes())
    assert cli("export", "log.png", "./log.png").status == 2
    assert Path("log.png").read_bytes() == demo.read_bytes()


def test_an_interrupted_export_leaves_the_old_file(cli, demo, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    Path("a.mp4").write_text("old")
    monkeypatch.setattr(FrameRenderer, "picture", interrupt)
    assert cli("export", demo, "a.mp4").status != 0
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"a.mp4": "old"}


@pytest.mark.skipif(not Path("/proc").exists(), reason="Elsewhere there is always a display")
def test_with_no_display_or_sound_watch_points_to_export_which_works(demo):
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")}
    bare |= {"SDL_VIDEODRIVER": "x11", "SDL_AUDIODRIVER": "none"}
    watched = run("watch", demo, env=bare)
    assert (watched.returncode, watched.stdout, watched.stderr.count("\n")) == (2, "", 1)
    assert "tokenbrawl export" in watched.stderr
    assert json.loads(run("export", demo, "a.png", "--json", env=bare).stdout)["width"] == 1280


@pytest.mark.parametrize("command", [["play", "bot:rush"], ["match", "bot:rush", "bot:rush", "--watch"]])
def test_nothing_is_played_for_a_window_that_cannot_open(cli, command):
    done = cli(*command)
    assert (done.status, "no display" in done.err, Path("matches").exists()) == (2, True, False)


def test_the_readmes_gif_is_small():
    """It is made by `tokenbrawl export demo.tbr demo.gif --from 30 --to 630`."""
    assert (ROOT / "docs" / "images" / "demo.gif").stat().st_size < 3_000_000
