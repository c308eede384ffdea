"""The ``dagsdr`` command."""
