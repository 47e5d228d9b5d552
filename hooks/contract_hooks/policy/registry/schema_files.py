"""A user's schema and the files that it refers to, all read from one tree."""

from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote

from contract_hooks.policy.documents import Document, parse
from contract_hooks.policy.documents.schema import InvalidSchema, Schema
from contract_hooks.policy.findings import Unreadable
from contract_hooks.policy.registry import DATA_ENDINGS
from contract_hooks.policy.tree import Tree, join, name, parent

_SCHEME = "tree:///"


def _address(path: str) -> str:
    return _SCHEME + quote(path, errors="surrogateescape")


def _own_id(document: Document) -> str:
    value = document.data.get("$id") if isinstance(document.data, dict) else None
    return value.removesuffix("#") if isinstance(value, str) else ""


class SchemaFiles:
    def __init__(self, tree: Tree, path: str) -> None:
        self._tree = tree
        self._path = tree.spelling(path)
        self._failure: Unreadable | None = None
        self.consulted: set[str] = set()  # also those looked for in vain

    def compile(self) -> Schema:
        document = self._document(self._path)
        try:
            return Schema(self._rooted(document), _address(self._path), self._retrieve)
        except InvalidSchema as error:
            line = None
            with suppress(LookupError):  # the fault may lie in a file that it refers to
                line = document.line(error.location) if error.location else None
            cause = f"not a valid JSON Schema: {error}"
            raise self._failure or Unreadable(
                self._path, cause, "correct the schema", line
            ) from None

    def _document(self, path: str) -> Document:
        self.consulted.add(path)
        return parse(path, self._tree.text(path))

    def _rooted(self, document: Document) -> Any:
        """With its place in the tree as its `$id`, so that a relative `$ref` names a file."""
        if not isinstance(document.data, dict | bool):
            raise Unreadable(document.path, "a schema must be an object", "correct the schema", 1)
        if isinstance(document.data, bool):
            return document.data
        key = "id" if "draft-04" in str(document.data.get("$schema")) else "$id"
        return {**document.data, key: _address(document.path)}

    def _retrieve(self, address: str) -> Any:
        try:
            return self._rooted(self._locate(address))
        except Unreadable as error:
            self._failure = error  # jsonschema-rs keeps only the text of an exception
            raise

    def _locate(self, address: str) -> Document:
        wanted = unquote(address.removeprefix(_SCHEME), errors="surrogateescape")
        is_relative = address.startswith(_SCHEME)
        beside = join(parent(self._path), name(wanted))
        self.consulted.add(wanted if is_relative else beside)
        if is_relative and self._tree.entry(wanted):
            return self._document(wanted)
        for path in self._tree.files(parent(self._path)):
            if path.lower().endswith(DATA_ENDINGS):
                with suppress(Unreadable):
                    text = self._tree.text(path)
                    own_id = _own_id(parse(path, text)) if "$id" in text else ""
                    if own_id == address or (is_relative and own_id.endswith(f"/{name(wanted)}")):
                        return self._document(path)
        if not is_relative and self._tree.entry(beside):
            return self._document(beside)
        cause = f"a $ref names {wanted}, which is not in the repository"
        raise Unreadable(
            self._path, cause, "commit that schema beside this one; nothing is fetched"
        )
