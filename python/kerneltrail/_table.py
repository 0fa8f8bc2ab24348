"""Tables as Arrow streams."""

import abc
import ctypes
import threading
from typing import TYPE_CHECKING, Any

from ._client import Handle
from ._errors import Error
from ._installation import library
from ._libraries import engine_errors, optional_module

if TYPE_CHECKING:
    import duckdb


class Table(abc.ABC):
    """Rows that pandas, Polars, PyArrow and DuckDB take as an Arrow stream, any number of times."""

    columns: list[str]

    @abc.abstractmethod
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

    @abc.abstractmethod
    def _relation(self) -> "duckdb.DuckDBPyRelation": ...

    def to_arrow(self) -> Any:
        """A `pyarrow.Table`."""
        return optional_module("pyarrow").table(self)

    def to_polars(self) -> Any:
        """A `polars.DataFrame`."""
        return optional_module("polars").DataFrame(self)

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame` on Arrow's memory, in which integers with unknown values stay integers."""
        pandas, pyarrow = optional_module("pandas"), optional_module("pyarrow")
        return self.to_arrow().to_pandas(
            types_mapper=lambda kind: None if pyarrow.types.is_dictionary(kind) else pandas.ArrowDtype(kind)
        )

    def rows(self) -> list[dict[str, Any]]:
        """Plain Python values, for a small table."""
        with engine_errors(Error):
            return [dict(zip(self.columns, row, strict=True)) for row in self._relation().fetchall()]

    def __repr__(self) -> str:
        with engine_errors(Error):
            return str(self._relation())


class Schema:
    """The columns of a table, as the model gives them: a name, the letter of a type, and a meaning for each."""

    def __init__(self, fields: list[list[str]]) -> None:
        self.columns = [name for name, _, _ in fields]
        self._types = "".join(kind for _, kind, _ in fields).encode()

    def _capsule(self, function: Any, *arguments: object) -> object:
        function.restype = ctypes.py_object
        names = (ctypes.c_char_p * len(self.columns))(*(name.encode() for name in self.columns))
        return function(names, self._types, *arguments)

    def __arrow_c_schema__(self) -> object:
        return self._capsule(library().kerneltrailSchema)


class TraceTable(Schema, Table):
    """Holds no rows: each reader has them made anew, in batches."""

    def __init__(self, trace: Handle, verb: str, *words: str) -> None:
        reply = trace.json(verb, *words)
        super().__init__(reply["fields"])
        self._handle = Handle(trace.client, reply["handle"])

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        socket = self._handle.client.stream(*self._handle.words("read"))
        return self._capsule(library().kerneltrailStream, socket, ctypes.c_uint64(threading.main_thread().ident or 0))

    def _relation(self) -> "duckdb.DuckDBPyRelation":
        connection = optional_module("duckdb").connect()
        connection.register("rows", self)
        relation: duckdb.DuckDBPyRelation = connection.table("rows")
        return relation
