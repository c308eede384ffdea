"""Which form of the default procedure a table gets."""

from ..data.table import Table
from .discrete import DiscreteProcedure
from .groups import GroupedProcedure
from .memo import Memo


def default_procedure(table: Table, memo: Memo) -> DiscreteProcedure | GroupedProcedure:
    """Return the procedure for independent rows, or for rows in groups."""
    return DiscreteProcedure(table, memo) if table.groups is None else GroupedProcedure(table, memo)
