"""Runs SQL in DuckDB, on one trace's tables and nothing else."""

import contextlib
import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from typing import TYPE_CHECKING, Any

from ._client import Handle
from ._errors import Error, QueryError
from ._libraries import engine_errors, optional_module
from ._syntax import Needs, needs_of
from ._table import Schema, Table, TraceTable

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

# Others read files, or change where DuckDB writes its logs.
_TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "json_each", "json_tree"}
_SETTINGS = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",  # What does not fit into memory is an error, and no file.
}


def report_table(report: str) -> str:
    """What SQL calls a report of `kerneltrail stats`."""
    return "stats_" + report.replace("-", "_")


def _connect(sealed: bool) -> "DuckDBPyConnection":
    connection: DuckDBPyConnection = optional_module("duckdb").connect(config=_SETTINGS)
    settings = ["python_enable_replacements = false"]
    # In a Jupyter without ipywidgets the bar is off, and DuckDB refuses to set it at all.
    if connection.execute("SELECT current_setting('enable_progress_bar')").fetchall()[0][0]:
        settings.append("enable_progress_bar = false")
    if sealed:
        settings += ["enable_external_access = false", "lock_configuration = true"]
    for setting in settings:
        connection.execute(f"SET {setting}").fetchall()
    return connection


def _examine(connection: "DuckDBPyConnection", sql: str) -> Needs:
    """Refuses all but one SELECT."""
    if "\0" in sql or sql != sql.encode(errors="replace").decode():
        raise QueryError("a query must be UTF-8 text without zero bytes")
    statements = connection.extract_statements(sql)
    try:
        tree = json.loads(connection.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()[0][0])
    except RecursionError:
        raise QueryError("this query is nested too deeply") from None
    if len(statements) != 1 or tree["error"]:
        # DuckDB makes a type for a pivot's values, unless the query lists them.
        hint = "; a PIVOT must list its values, as in ON stream IN (7, 8)" if "pivot" in sql.lower() else ""
        raise QueryError(f"a query is one SELECT, DESCRIBE, SUMMARIZE or SHOW, which changes nothing{hint}")
    needs = needs_of(tree)
    if refused := sorted(needs.functions - _TABLE_FUNCTIONS):
        raise QueryError(f"a query reads only the trace that it was given, so it cannot call {refused[0]}")
    return needs


class _Unread(Schema):
    """Lets SHOW TABLES and error messages name a table that the query does not read."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        raise QueryError("name the table in a FROM clause to read it")


def _prepare(trace: Handle, sql: str, parameters: Sequence[object] | None = None) -> tuple["DuckDBPyConnection", Needs]:
    """A connection that has the tables which the query needs, each with only the columns that it needs."""
    connection = _connect(sealed=True)
    with engine_errors():
        needs = _examine(connection, sql)
        catalog = trace.json("catalog")
        schemas = {name: _Unread(fields) for name, _, fields in catalog["tables"]}
        for name, schema in schemas.items():
            connection.register(name, schema)
        # Each table costs time to register. A misspelt one needs the others, so that the error can suggest one.
        names_all = needs.lists_tables or any(name.startswith("stat") for name in needs.tables)
        for report, fields in catalog["reports"]:
            if (name := report_table(report)) in needs.tables:
                connection.register(name, TraceTable(trace, "stats", report))
            elif names_all:
                connection.register(name, _Unread(fields))
        # Mistakes show before any work, and with all columns at hand to suggest the right one.
        try:
            if parameters is None:
                connection.sql(sql)
        except optional_module("duckdb").PermissionException:
            raise QueryError(f"a query reads no files, but only the tables {', '.join(schemas)}") from None
        for name in needs.tables & schemas.keys():
            connection.register(name, TraceTable(trace, "sql-table", name, *needs.columns(name, schemas[name].columns)))
    return connection, needs


def _interruptibly(connection: "DuckDBPyConnection", work: Callable[[], object]) -> None:
    """Keeps this thread free for Ctrl-C, which DuckDB 1.5 does not notice in the middle of a long join."""
    with futures.ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        try:
            while futures.wait([running], 0.1).not_done:
                pass
        finally:
            while futures.wait([running], 0.01).not_done:
                connection.interrupt()
    running.result()


def _keep(connection: "DuckDBPyConnection", rows: "DuckDBPyRelation", lists_tables: bool) -> None:
    """Puts the rows into the table `answer`. That exists while it is filled, so a list of tables is read first."""
    if not lists_tables:
        rows.to_table("answer")
        return
    listed = rows.fetchall()
    rows.limit(0).to_table("answer")
    for row in listed:
        connection.execute(f"INSERT INTO answer VALUES ({', '.join('?' * len(row))})", row).fetchall()


class Answer(Table):
    """The rows of a query, held in DuckDB."""

    def __init__(self, trace: Handle, sql: str, parameters: Sequence[object] | None) -> None:
        connection, needs = _prepare(trace, sql, parameters)
        with engine_errors():
            _interruptibly(
                connection, lambda: _keep(connection, connection.sql(sql, params=parameters), needs.lists_tables)
            )
            for (view,) in connection.sql("SELECT view_name FROM duckdb_views() WHERE NOT internal").fetchall():
                connection.unregister(view)
            self._connection = connection
            description = self._relation().description
        self.columns = [column[0] for column in description]
        # A sum has 128 bits, which pandas and Polars would get as a decimal.
        for name, kind, *_ in description:
            if str(kind) == "HUGEINT":
                with contextlib.suppress(optional_module("duckdb").ConversionException):
                    quoted = name.replace('"', '""')
                    connection.execute(f'ALTER TABLE answer ALTER "{quoted}" TYPE BIGINT').fetchall()

    def _relation(self) -> "DuckDBPyRelation":
        return self._connection.cursor().table("answer")

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._relation().__arrow_c_stream__(requested_schema)


class RowStream:
    """The rows of a query as Python's values, a few at a time."""

    def __init__(self, trace: Handle, sql: str) -> None:
        self._connection, _ = _prepare(trace, sql)
        self._sql = sql

    def start(self) -> list[tuple[str, str]]:
        """Gives the name and DuckDB's type of each column. A name that comes again gets a number, as in `Answer`."""
        with engine_errors():
            description = self._connection.execute(self._sql).description
        columns: dict[str, str] = {}
        for name, kind, *_ in description:
            names = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(1)))
            columns[next(itertools.filterfalse(columns.__contains__, names))] = str(kind)
        return list(columns.items())

    def parts(self) -> Iterator[list[tuple[Any, ...]]]:
        with engine_errors():
            while rows := self._connection.fetchmany(2048):
                yield rows

    def interrupt(self) -> None:
        """For another thread."""
        self._connection.interrupt()


class ParquetWriter:
    def __init__(self) -> None:
        self._connection = _connect(sealed=False)

    def write(self, trace: Handle, table: str, path: str, by_rank: bool) -> None:
        layout = "PARTITION_BY (rank)" if by_rank else "USE_TMP_FILE false"
        target = path.replace("'", "''")
        with engine_errors(Error):
            self._connection.register("rows", TraceTable(trace, "table", table))
            self._connection.execute(f"COPY rows TO '{target}' (FORMAT parquet, COMPRESSION zstd, {layout})").fetchall()
            self._connection.unregister("rows")
