"""Encoding pictures with FFmpeg, through PyAV, one at a time so that memory stays flat."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import BinaryIO

import av
import av.filter
import pygame
from av.filter.context import FilterContext
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc


def _frames(pictures: Iterable[pygame.Surface], rate: int) -> Iterator[av.VideoFrame]:
    for number, picture in enumerate(pictures):
        frame = av.VideoFrame.from_bytes(pygame.image.tobytes(picture, "RGBA"), *picture.size, format="rgba")
        frame.pts, frame.time_base = number, Fraction(1, rate)
        yield frame


def write_mp4(file: BinaryIO, pictures: Iterable[pygame.Surface], size: tuple[int, int], rate: int) -> None:
    """H.264 in 4:2:0, which every browser and phone plays."""
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("h264", rate, {"crf": "20", "preset": "veryfast"})
        stream.width, stream.height, stream.pix_fmt = *size, "yuv420p"
        # Untagged, the colours would depend on each player's guess.
        stream.codec_context.colorspace = Colorspace.ITU709
        stream.codec_context.color_primaries = ColorPrimaries.BT709
        stream.codec_context.color_trc = ColorTrc.BT709
        for frame in _frames(pictures, rate):
            container.mux(stream.encode(frame.reformat(format="yuv420p", dst_colorspace=Colorspace.ITU709)))
        container.mux(stream.encode())


def _source(graph: av.filter.Graph, size: tuple[int, int], layout: str, rate: int) -> FilterContext:
    return graph.add("buffer", f"video_size={size[0]}x{size[1]}:pix_fmt={layout}:time_base=1/{rate}")


def _palette(samples: Iterable[pygame.Surface], size: tuple[int, int], rate: int) -> av.VideoFrame:
    graph = av.filter.Graph()
    graph.link_nodes(_source(graph, size, "rgba", rate), graph.add("palettegen"), graph.add("buffersink"))
    graph.configure()
    for frame in _frames(samples, rate):
        graph.vpush(frame)
    graph.vpush(None)
    return graph.vpull()


def write_gif(
    file: BinaryIO,
    samples: Iterable[pygame.Surface],
    pictures: Iterable[pygame.Surface],
    size: tuple[int, int],
    rate: int,
) -> None:
    """One palette from the samples, and no dithering, so that what stands still costs nothing."""
    palette, graph = _palette(samples, size, rate), av.filter.Graph()
    frames, colours = _source(graph, size, "rgba", rate), _source(graph, (16, 16), palette.format.name, rate)
    mapper, sink = graph.add("paletteuse", "dither=none"), graph.add("buffersink")
    frames.link_to(mapper, 0, 0)
    colours.link_to(mapper, 0, 1)
    mapper.link_to(sink)
    graph.configure()
    colours.push(palette)
    colours.push(None)
    with av.open(file, "w", format="gif") as container:
        stream = container.add_stream("gif", rate)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.pix_fmt = *size, "pal8"

        def feed(frame: av.VideoFrame | None) -> None:
            frames.push(frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while True:
                    container.mux(stream.encode(graph.vpull()))

        for frame in _frames(pictures, rate):
            feed(frame)
        feed(None)
        container.mux(stream.encode())
