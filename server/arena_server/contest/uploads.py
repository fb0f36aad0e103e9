"""From an uploaded file to a strategy, in memory. Nothing is imported, and nothing written."""

import io
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import PureWindowsPath

from arena_proto.errors import InputError
from arena_proto.escaping import printable
from arena_proto.files import is_litter
from arena_proto.rules import Seat
from arena_proto.spec import split_target
from arena_server.builds.sources import language_of, on_offer, read_source
from arena_server.config.contest import LimitsSection
from arena_server.config.languages import BUILT_IN, Language
from arena_server.contest.terms import SEATS
from arena_server.model.refusals import OverLimit
from arena_server.strategies import Strategy, from_files
from arena_server.strategies.bundles import main_of, relative_files

_NAME_LENGTH = 1_000
_MADE_ON_UNIX, _MARKED_UTF8 = 3, 0x800
_DAMAGED = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    ValueError,
    OverflowError,
)


def read_upload(
    name: str,
    content: bytes,
    seat: Seat | None,
    main: str | None,
    limits: LimitsSection,
    languages: Mapping[str, Language] = BUILT_IN,
) -> list[Strategy]:
    """The bot in the source file or zip called `name`: in `seat`, or else in each seat."""
    check_size(len(content), limits)
    if max(len(name), len(main or "")) > _NAME_LENGTH:
        raise InputError(f"a file's name has at most {_NAME_LENGTH:,} characters")
    path = PureWindowsPath(name)  # Some browsers send the whole path.
    if path.suffix.lower() == ".zip":
        files = _unzip(content, limits)
    elif path.suffix.lower() == ".py" or language_of(path.name, languages):
        files = {_spelled(path.name): content}
    else:
        raise InputError(
            f'"{printable(path.name[:80])}" is no .zip, and in no language on offer; '
            + on_offer(languages)
        )
    if main:
        script, named = split_target(main)
        main = _spelled(script) + (f":{named}" if named else "")
    if source := read_source(files, seat, main, languages):
        return [source]
    return [from_files(seat, files, main)] if seat else _in_each_seat(files, main)


def check_size(size: int, limits: LimitsSection) -> None:
    if size > limits.upload_bytes:
        raise OverLimit(f"the upload is past the host's limit of {limits.upload_mb:g} MiB")


def _unzip(content: bytes, limits: LimitsSection) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = [
                member
                for member in archive.infolist()
                if not member.filename.endswith(("/", "\\")) and not is_litter(member.filename)
            ]
            _check_members(members, limits)
            # Read to the size that each declares, so that one that lies fails its checksum.
            return {_name(m): archive.open(m).read(m.file_size + 1) for m in members}
    except InputError:
        raise
    except _DAMAGED as error:
        raise InputError(f"the zip cannot be read ({error}); make it again") from None


def _name(member: zipfile.ZipInfo) -> str:
    """Finder writes names in UTF-8 with no mark to say so, which Python then reads as DOS's."""
    if member.create_system == _MADE_ON_UNIX and not member.flag_bits & _MARKED_UTF8:
        return _spelled(member.filename.encode("cp437", "replace").decode(errors="replace"))
    return _spelled(member.filename)


def _spelled(name: str) -> str:
    """`name` as code would type it. A Mac or Windows finds a file under other spellings too."""
    return re.sub(r"(?i)\.py$", ".py", unicodedata.normalize("NFC", name))


def _check_members(members: list[zipfile.ZipInfo], limits: LimitsSection) -> None:
    if len(members) > limits.files:
        raise OverLimit(f"the zip has {len(members):,} files, past the limit of {limits.files:,}")
    if sum(member.file_size for member in members) > limits.unpacked_bytes:
        raise OverLimit(f"the zip unpacks to more than the limit of {limits.unpacked_mb:g} MiB")
    for member in members:
        name = member.filename[:80]
        if stat.S_ISLNK(member.external_attr >> 16):
            raise InputError(f'"{name}" is a link; put the file itself in the zip')
        if member.flag_bits & 1:
            raise InputError(f'"{name}" has a password; make the zip without one')
        # Python bounds what it unpacks at a time only for these two.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f'"{name}" has an unusual compression; make the zip with Deflate')


def _in_each_seat(files: Mapping[str, bytes], main: str | None) -> list[Strategy]:
    """`files` as a bot in each seat for which one of them can be told to be the main file."""
    scripts = [name for name in files if name.endswith(".py")]
    if not scripts:
        raise InputError("there is no .py file in this submission")
    bots, refusals = [], []
    for seat in SEATS:
        try:
            bots.append(from_files(seat, files, main))
        except InputError as error:
            refusals.append(error)
    # Python's own message for UTF-16 speaks only of null bytes.
    mains = [split_target(main_of(bot))[0] for bot in bots]
    texts = relative_files(bots[0]) if bots else files
    wide = [name for name in mains or scripts if b"\0" in texts[name]]
    if wide and len(wide) >= len(mains):
        name = printable(wide[0][:80])
        raise InputError(f'"{name}" is not UTF-8 text; save it with the encoding UTF-8')
    if not bots:
        raise refusals[0]
    return bots
