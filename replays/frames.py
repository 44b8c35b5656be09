"""The bytes of a Command Log: each record is the msgpack array `[length, checksum, body]`.

The checksum runs on from record to record, so a record that is dropped or moved shows too.
"""

import struct
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import msgpack

from tokenbrawl.sim.errors import InputError

MAX_LOG_BYTES = 256 << 20
MAX_RECORD_BYTES = 4 << 20

_PREFIX = struct.Struct(">HIBI")
_ARRAY_UINT32, _UINT32 = 0x93CE, 0xCE
_SIGNATURE = b"".join(map(msgpack.packb, ("type", "header", "format", "tokenbrawl")))


class LogError(InputError):
    """A file is not a Command Log, is damaged, or says something that its own replay contradicts."""


class Framer:
    """Turns one log's records into bytes, in order."""

    def __init__(self, checksum: int = 0) -> None:
        self._checksum = checksum
        self._pack = msgpack.Packer(buf_size=1024).pack

    def frame(self, record: Mapping[str, Any]) -> bytes:
        body: bytes = self._pack(record)
        self._checksum = zlib.crc32(body, self._checksum)
        return _PREFIX.pack(_ARRAY_UINT32, len(body), _UINT32, self._checksum) + body


class Scanner:
    """Walks one log's bytes. `offset` and `checksum` stand at the end of the last whole record."""

    def __init__(self) -> None:
        self.offset = 0
        self.checksum = 0

    def records(self, data: bytes) -> Iterator[Any]:
        """The whole records in `data`, which holds the log from `offset` on. A torn tail is left."""
        at = 0
        while at < len(data):
            start = at + _PREFIX.size
            if start <= len(data):
                first, length, second, checksum = _PREFIX.unpack_from(data, at)
                if first == _ARRAY_UINT32 and second == _UINT32 and 0 < length <= MAX_RECORD_BYTES:
                    body = data[start : start + length]
                    if len(body) == length and zlib.crc32(body, self.checksum) == checksum:
                        record = self._decode(body)
                        at = start + length
                        self.offset, self.checksum = self.offset + _PREFIX.size + length, checksum
                        yield record
                        continue
            self._check_torn(data[at:].rstrip(b"\0"))
            return

    def _decode(self, body: bytes) -> Any:
        try:
            return msgpack.unpackb(body)
        except (ValueError, TypeError, OverflowError, msgpack.UnpackException):
            raise LogError(f"the record at byte {self.offset} is not plain msgpack data") from None

    def _check_torn(self, tail: bytes) -> None:
        """Raise unless `tail` is the start of a record that was never finished."""
        prefix, body = tail[: _PREFIX.size], tail[_PREFIX.size :]
        framed = b"\x93\xce".startswith(prefix[:2]) and prefix[6:7] in (b"", b"\xce")
        if self.offset == 0 and not (framed and _could_be_header(body)):
            raise LogError("it is not a Tokenbrawl Command Log")
        length = int.from_bytes(prefix[2:6])
        if framed and length > MAX_RECORD_BYTES:
            raise LogError(f"the record at byte {self.offset} is damaged or over the limit of 4 MiB")
        # A damaged length could pass for a torn record and hide everything after it. The body
        # tells them apart, since msgpack delimits itself.
        if not framed or (body and (len(body) >= length or not _unfinished(body))):
            raise LogError(f"the record at byte {self.offset} is damaged")


def _could_be_header(body: bytes) -> bool:
    keys = body[3:] if body[:1] == b"\xde" else body[1:]
    return _SIGNATURE.startswith(keys[: len(_SIGNATURE)])


def _unfinished(body: bytes) -> bool:
    unpacker = msgpack.Unpacker(max_buffer_size=MAX_RECORD_BYTES)
    unpacker.feed(body)
    try:
        unpacker.skip()
    except msgpack.OutOfData:
        return True
    except (ValueError, msgpack.UnpackException):
        return False
    return False
