"""The rows of what Python users hold: a DataFrame, a Series, a Dataset or any iterable."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from triplekit.errors import InputError


def rows_of(data: Any, choose: Callable[[list[str]], list[str]] = list) -> Iterator[Any]:
    """Yields a table's rows as dictionaries, and any other collection's items as they are.

    Args:
        data: A table or column of pandas, Polars or Arrow, a Hugging Face dataset, or an iterable.
        choose: Picks the columns to read from the names of all. Others may be slow to decode.
    """
    if isinstance(data, Sequence | Iterator):
        return iter(data)

    import narwhals.stable.v2 as narwhals  # Slow to import, and a list does not need it.
    from narwhals.exceptions import DuplicateError

    kind = type(data).__name__
    try:
        table = narwhals.from_native(data, pass_through=True, allow_series=True)
    except DuplicateError as error:
        raise InputError(f"The {kind} has two columns of one name. Rename one.") from error
    if isinstance(table, narwhals.LazyFrame):
        raise InputError(f"The {kind} is a query. Run it, and give the table that it returns.")
    if isinstance(table, narwhals.DataFrame):
        names = [str(name) for name in table.columns]  # pandas allows numbers too.
        positions = [names.index(name) for name in choose(names)]
        return table[:, positions].iter_rows(named=True)
    if isinstance(table, narwhals.Series):
        return map(_plain, table)
    if isinstance(data, Mapping):
        raise InputError(
            f"A {kind} is no list of rows. Give one of its values, as in data[key], "
            "or all of them, as in data.values()."
        )
    if not isinstance(data, Iterable):
        raise InputError(f"A {kind} has no rows. Give a list, a DataFrame or another iterable.")
    return map(_plain, _narrowed(data, choose))


def _narrowed(data: Any, choose: Callable[[list[str]], list[str]]) -> Iterable[Any]:
    """Of a Hugging Face dataset, the chosen columns alone, as Python's own values."""
    if not hasattr(data, "select_columns"):
        return data
    if data.column_names:  # A streamed one may not know them.
        data = data.select_columns(choose(data.column_names))
    return data.with_format(None)


def _plain(cell: Any) -> Any:
    """Arrow gives its own scalars."""
    return cell.as_py() if hasattr(cell, "as_py") else cell


def is_missing(cell: Any) -> bool:
    """Whether it is None, NaN, or pandas' NA or NaT."""
    if isinstance(cell, float):
        return cell != cell
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")
