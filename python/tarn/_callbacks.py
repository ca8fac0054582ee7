"""Python functions that the library calls. No exception may pass through C."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from ctypes import c_void_p
from dataclasses import dataclass
from functools import cache
from typing import Any

from tarn import _native, _structs, errors

_STATUS_PERMISSION = 9

ProgressCallback = Callable[[str, int, int], object]
"""Gets the stage, the work done and the total or 0. Raising cancels the call."""


@dataclass(frozen=True)
class Credentials:
    access_key: str
    secret_key: str
    session_token: str | None = None
    expires: float | None = None  # in seconds since 1970

    def __repr__(self) -> str:
        return "Credentials(...)"


def warn(message: str | None) -> None:
    if message:
        warnings.warn(message, errors.TarnWarning, stacklevel=3)


on_warning = _structs.WarningFunction(lambda _user, message: warn(_native.decode(message)))
on_unreadable = _structs.UnreadableFunction(
    lambda _user, path, message: warn(f"{_native.decode(path)}: {_native.decode(message)}")
)


@cache  # never freed: an Arrow stream that calls it may outlive every Python object
def credentials_provider(fetch: Callable[[], Credentials] | None) -> _structs.CredentialsProvider:
    if fetch is None:
        return _structs.CredentialsProvider()

    def answer(_user: int, options: int, expires_millis: Any, error: Any) -> int:
        try:
            found = fetch()
            parts: Mapping[str, str | None] = {
                "s3.access-key": found.access_key,
                "s3.secret-key": found.secret_key,
                "s3.session-token": found.session_token,
            }
            for key, value in parts.items():
                if value is not None:
                    _native.call("options_set", c_void_p(options), key, _native.text_only(value))
            expires_millis[0] = int((found.expires or 0) * 1000)
        except BaseException as failure:
            error.contents.message = repr(failure).encode("ascii", "replace")[:1000]
            return _STATUS_PERMISSION
        return 0

    return _structs.CredentialsProvider(_structs.FetchFunction(answer))


@contextmanager
def reporting(callback: ProgressCallback | None) -> Iterator[_structs.Progress]:
    """What the callback raises comes out of the block, in place of CancelledError."""
    raised: list[BaseException] = []

    def report(_user: int, state: Any) -> bool:
        try:
            if callback:
                callback(_native.decode(state[0].stage), state[0].done, state[0].total)
        except BaseException as failure:
            raised.append(failure)
        return not raised

    progress = (
        _structs.Progress(_structs.ReportFunction(report)) if callback else _structs.Progress()
    )
    try:
        yield progress
    except errors.CancelledError:
        if raised:
            raise raised[0] from None
        raise
