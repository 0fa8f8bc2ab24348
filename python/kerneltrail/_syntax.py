"""Reads DuckDB's syntax tree of a query, to learn which tables and columns the model must make."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

_CATALOGS = ("information_schema", "duckdb_", "pg_", "sqlite_")


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            waiting.extend(item.values())
        elif isinstance(item, list):
            waiting.extend(item)


def _tables_in(source: dict[str, Any]) -> Iterator[str]:
    """Those that a FROM clause names itself, rather than in a subquery."""
    if source.get("type") == "BASE_TABLE":
        yield source["table_name"].lower()
    for part in ("left", "right", "source"):
        if isinstance(source.get(part), dict):
            yield from _tables_in(source[part])


def _has_star(select: dict[str, Any]) -> bool:
    """Whether it takes columns without naming them."""
    own = {key: value for key, value in select.items() if key != "cte_map"}
    source = own.get("from_table") or {}
    if source.get("type") != "JOIN":
        del own["from_table"]
    return any(node.get("class") in ("STAR", "POSITIONAL_REFERENCE") for node in _nodes(own))


@dataclass
class Needs:
    """All names are in lower case. This errs on the side of needing too much."""

    tables: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)  # Of columns, among others.
    whole_tables: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)  # Those that stand in a FROM clause.
    lists_tables: bool = False  # It asks DuckDB's catalog, as SHOW TABLES does.

    def columns(self, table: str, known: list[str]) -> list[str]:
        if table in self.whole_tables:
            return known
        return [name for name in known if name in self.names] or known[:1]


def needs_of(tree: Any) -> Needs:
    needs = Needs()
    bare_names: set[str] = set()
    aliases: list[tuple[str, str]] = []
    for node in _nodes(tree):
        kind = node.get("type")
        if node.get("class") == "COLUMN_REF":
            needs.names.update(name.lower() for name in node["column_names"])
            bare_names.add(node["column_names"][-1].lower())
        elif kind == "FUNCTION":
            # In name.upper(), the column stands where a schema would.
            path = (node.get("qualified_name") or {}).get("path") or [node.get("catalog"), node.get("schema")]
            needs.names.update(name.lower() for name in path if name)
        elif kind == "BASE_TABLE":
            table = node["table_name"].lower()
            needs.tables.add(table)
            aliases.append(((node.get("alias") or table).lower(), table))
            needs.lists_tables |= f"{node.get('schema_name') or table}".lower().startswith(_CATALOGS)
        elif kind == "SHOW_REF":
            needs.lists_tables |= not node.get("query")
        elif kind == "TABLE_FUNCTION":
            needs.functions.add(node["function"].get("function_name", "").lower())
        if (
            (kind == "SELECT_NODE" and _has_star(node))
            or kind == "PIVOT"
            or node.get("ref_type") == "NATURAL"
            or node.get("column_name_alias")
        ):
            needs.whole_tables.update(_tables_in(node.get("from_table") or node))
        needs.names.update(name.lower() for name in node.get("using_columns") or ())
    # A table's name can stand for its whole row.
    needs.whole_tables.update(table for alias, table in aliases if alias in bare_names)
    return needs
