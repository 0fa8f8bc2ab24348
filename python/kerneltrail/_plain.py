"""DuckDB's values as JSON has them."""

import decimal
import json
import math


def plain(value: object) -> object:
    """A number, a text or None. A truth value is 1 or 0, and a list or a structure is JSON text."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int) or (isinstance(value, decimal.Decimal) and value.as_tuple().exponent == 0):
        return int(value)
    if isinstance(value, (float, decimal.Decimal)):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, (list, tuple, dict)):
        return json.dumps(_nested(value), ensure_ascii=False)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _nested(value: object) -> object:
    if isinstance(value, dict):
        return {str(plain(key)): _nested(part) for key, part in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(_nested, value))
    return value if isinstance(value, bool) else plain(value)


def plain_type(name: str) -> str:
    """What `plain` makes of the values of one of DuckDB's types: "integer", "real" or "text"."""
    if name == "BOOLEAN" or name.endswith(("INT", "INTEGER")):
        return "integer"
    return "real" if name in ("FLOAT", "DOUBLE") or (name.startswith("DECIMAL") and name.endswith(")")) else "text"
