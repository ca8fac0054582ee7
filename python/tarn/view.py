"""A stored view."""

import json
from ctypes import c_void_p
from typing import Any

from tarn._native import Handle, encode, export_type, get, get_text, read_options


class View:
    """A view as it was when it was read."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def query(self, dialect: str | None = None) -> str:
        """The dialect's own query, or else the default one."""
        return get_text("view_query", self._handle, encode(dialect)) or ""

    @property
    def dialects(self) -> dict[str, str]:
        return read_options(get(c_void_p, "view_dialects", self._handle) or 0)

    @property
    def schema(self) -> Any:
        """The stored JSON object: fields, query, dialects, comment and options."""
        return json.loads(get_text("view_json", self._handle) or "")

    def __arrow_c_schema__(self) -> object:
        return export_type(get(c_void_p, "view_row_type", self._handle))
