from dagsdr_plugin.numerics.jit import NOTICE


def without_notice(errors):
    """Drop the line about compiling, which whichever test comes first after an install prints."""
    return errors.replace(NOTICE + "\n", "")
