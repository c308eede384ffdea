from dagsdr_plugin.regression.columns import Column
from dagsdr_plugin.regression.conditioning import ConditioningSet
from dagsdr_plugin.regression.factors import column_factor


def set_of(z, categorical=()):
    """Return the conditioning set of some columns, one a row."""
    columns = [Column(1.0 * values, j in categorical) for j, values in enumerate(z)]
    return ConditioningSet(columns, list(map(column_factor, columns)), len(z[0]))
