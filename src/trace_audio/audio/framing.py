"""Hold a file's length against the sizes that it states.

A decoder stops without a word at the end of a cut file, at a size that a recorder never updated,
and often where `cat` joined a second file on. Only the container's own framing tells these apart.
"""

import mmap
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from trace_audio.audio import AudioError

TRUNCATED = "the file is truncated"
TAGS = (b"ID3", b"TAG", b"APET", b"LYRI")  # how they begin
STRAY_BYTES = 1024  # after the last chunk: padding or a short tag, and too few to hold a word

_ID3 = re.compile(rb"ID3[\x02-\x04]\0[\x00-\xf0]([\0-\x7f]{4})")
_FLAC = re.compile(rb"fLaC[\0\x80]\0\0\x22")
_MPEG_FRAME = re.compile(rb"\xff[\xe0-\xff]")
_FRAME_COUNT = re.compile(
    rb".{13,38}?(?:(?:Xing|Info)\0\0\0[\1\3\5\7\x09\x0b\x0d\x0f]|VBRI.{10})(.{4})", re.DOTALL
)
_EBML = re.compile(rb"\x1aE\xdf\xa3.{1,60}?\x42\x82.(?:webm|matroska)", re.DOTALL)
_SEGMENT = b"\x18\x53\x80\x67"
_CHUNK_NAME = re.compile(rb"[\w ()\xa9-]{4}")
_NOT_ZERO = re.compile(rb"[^\0]")


@dataclass(frozen=True)
class Part:
    """The bytes of one whole recording. Most files hold one."""

    start: int
    stop: int
    plain: bool = False  # one stream in a WAV, AIFF, CAF or Ogg file, with nothing amiss
    overrun: bool = False  # a WAV whose sound runs on past the size in its header
    packets: int = 0  # as an MP3's header counts them


@dataclass(frozen=True)
class _Chunks:
    """A format of named chunks that each state their size."""

    magic: bytes  # a pattern
    first: int  # where the chunks begin
    header: str  # a chunk's name and size, for `struct`
    sound: bytes  # the name of the one that holds the samples
    align: int = 1
    counts_header: bool = False
    plain: bool = True

    def begins(self, data: mmap.mmap, at: int) -> bool:
        return bool(re.match(self.magic, data[at : at + 12], re.DOTALL))

    def chunk(self, data: mmap.mmap, at: int) -> tuple[bytes, int, int]:
        """Its name, its stated size and its end."""
        name, size = struct.unpack_from(self.header, data, at)
        header = struct.calcsize(self.header)
        return name, size, at + (max(size, header) if self.counts_header else size + header)


_WAV = _Chunks(rb"(RIFF|RF64|BW64)....WAVE", 12, "<4sI", b"data", 2)
_CHUNKED = (
    _WAV,
    _Chunks(rb"RIFX....WAVE", 12, ">4sI", b"data", 2),
    _Chunks(rb"FORM....AIF", 12, ">4sI", b"SSND", 2),
    _Chunks(rb"caff", 8, ">4sQ", b"data"),
    _Chunks(rb"riff\x2e\x91", 40, "<4s12xQ", b"data", 8, counts_header=True),  # Wave64
    _Chunks(rb"0&\xb2u", 0, "<4s12xQ", b"6&\xb2u", counts_header=True, plain=False),  # WMA, WMV
    _Chunks(rb"RIFF....AVI ", 0, "<4sI", b"RIFF", 2, plain=False),
)


def parts(path: Path) -> list[Part]:
    """Raise AudioError if the file ends before its sound does."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        try:
            return list(_parts(data, 0))
        except (struct.error, IndexError) as error:
            raise AudioError(TRUNCATED) from error


def _parts(data: mmap.mmap, start: int) -> Iterator[Part]:
    while start < len(data):
        body = _after_tags(data, start)
        head = data[body : body + 64]
        if form := next((form for form in _CHUNKED if form.begins(data, body)), None):
            part = _chunked(data, body, form)
        elif head[4:8] == b"ftyp":
            part = _boxes(data, body)
        elif head.startswith(b"OggS"):
            part = _ogg(data, body)
        elif _EBML.match(head):
            part = _matroska(data, body)
        elif _FLAC.match(head):
            part = Part(body, _next(_FLAC, data, body + 1))
        elif body > start or _MPEG_FRAME.match(head):
            part = _mpeg(data, body)
            if start and not _MPEG_FRAME.search(data, body, part.stop):  # only tags
                start = part.stop
                continue
        else:
            part = Part(start, len(data))
        yield part
        start = part.stop


def _next(pattern: re.Pattern[bytes], data: mmap.mmap, start: int) -> int:
    found = pattern.search(data, start)
    return found.start() if found else len(data)


def _after_tags(data: mmap.mmap, at: int) -> int:
    while tag := _ID3.match(data, at):
        at = tag.end() + sum(byte << 7 * (3 - place) for place, byte in enumerate(tag[1]))
    if at > len(data):
        raise AudioError(TRUNCATED)
    return at


def _mpeg(data: mmap.mmap, start: int) -> Part:
    """MP3 or AAC frames, up to the next file's tag. A broadcast's PRIV tags start no new file."""
    stop = _next(re.compile(_ID3.pattern + rb"(?!PRIV)[A-Z][A-Z0-9]{2}"), data, start)
    count = _FRAME_COUNT.match(data, start)
    return Part(start, stop, packets=int.from_bytes(count[1]) if count else 0)


def _chunked(data: mmap.mmap, start: int, form: _Chunks) -> Part:
    whole = Part(start, len(data), plain=form.plain)
    to_the_end = Part(start, len(data), overrun=True) if form is _WAV else whole
    at = start + form.first
    while True:
        name, size, end = form.chunk(data, at)
        if name == form.sound:
            break
        if end > len(data):
            return Part(start, len(data))  # FFmpeg makes sense of it, or says why not
        at = end + (start - end) % form.align
    body = at + struct.calcsize(form.header)
    if size == 0xFFFFFFFF and data[start + 12 : start + 16] == b"ds64":
        end = body + struct.unpack_from("<Q", data, start + 28)[0]
    elif size >> 16 in (0x7F00, 0x7FFF, 0x8000, 0xFFFF) or size >> 62 or not (size or form is _WAV):
        return to_the_end  # what programs state when they write to a pipe
    if end > len(data) + body - start:  # some writers count the header in the size
        raise AudioError(TRUNCATED)

    while len(data) - end > STRAY_BYTES:
        # Not every writer pads a chunk of odd size.
        at = end if _CHUNK_NAME.match(data, end) else end + (start - end) % form.align
        if form.begins(data, at):
            return Part(start, at)
        name, _, end = form.chunk(data, at)
        if name.startswith(TAGS) or not _NOT_ZERO.search(data, at):
            break
        if end > len(data) and name == form.sound:  # a long AVI has several
            raise AudioError(TRUNCATED)
        if form.plain and (end > len(data) + 1 or not _CHUNK_NAME.match(name)):
            if form is not _WAV:
                raise AudioError("the file is damaged: it holds more than its header says")
            return to_the_end
    return whole


def _boxes(data: mmap.mmap, start: int) -> Part:
    """MP4 and QuickTime."""
    at = start
    while at + 16 <= len(data):
        size, name, large = struct.unpack_from(">I4sQ", data, at)
        size = large if size == 1 else size
        if name == b"ftyp" and at > start:
            return Part(start, at)
        if size < 8:  # runs to the end of the file
            break
        at += size
        if at > len(data) and name in (b"mdat", b"moov", b"moof"):
            raise AudioError(TRUNCATED)
    return Part(start, len(data))


def _matroska(data: mmap.mmap, start: int) -> Part:
    at = data.find(_SEGMENT, start, start + 256) + len(_SEGMENT)
    width = 9 - data[at].bit_length()
    unknown = (1 << 7 * width) - 1  # what a live recording states
    size = int.from_bytes(data[at : at + width]) & unknown
    end = at if size == unknown else at + width + size
    if end > len(data):
        raise AudioError(TRUNCATED)
    return Part(start, _next(_EBML, data, max(end, start + 1)))


def _ogg(data: mmap.mmap, start: int) -> Part:
    """One link of a chain."""
    at, flags = start, list[int]()  # of each page: 2 begins a stream, and 4 ends one
    while (page := data.find(b"OggS\0", at)) >= 0:
        if data[page + 5] & 2 and flags and not flags[-1] & 2:
            break
        flags.append(data[page + 5] & 6)
        body = page + 27 + data[page + 26]
        at = body + sum(data[page + 27 : body])
    stop = page if page >= 0 else len(data)
    # Many voice notes lack the end flag, so a whole last page must do.
    if not flags or at > stop or (at < stop and not flags[-1] & 4):
        raise AudioError(TRUNCATED)
    return Part(start, stop, plain=list(filter(None, flags)) == [2, 4] and flags[-1] == 4)
