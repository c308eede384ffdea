"""The library's messages, as one line in the command's own terms."""

import re
import sys

# A quoted name, which is the user's text, or an option as Python writes it.
_OPTION = re.compile(
    r"""(?<!\w)('[^']*'|"[^"]*")"""
    r"|\b(alpha|method|hidden|context|targets|lags|time|groups|refine|max_depth|bootstrap|keep"
    r"|categorical|procedure)=(True|False)?"
)


def say(kind: str, message: object) -> None:
    """Write one line to standard error."""
    if isinstance(message, OSError) and message.filename and message.strerror:
        text = f"{message.filename}: {message.strerror}"
    else:
        text = _OPTION.sub(_as_flag, str(message))
    print(f"dagsdr: {kind}: {' '.join(text.split())}", file=sys.stderr)


def _as_flag(match: re.Match[str]) -> str:
    quoted, option, value = match.groups()
    if quoted:
        return quoted
    flag = ("--no-" if value == "False" else "--") + option.replace("_", "-")
    has_value = not value and re.match(r"[\w'\"]", match.string[match.end() :])
    return flag + " " * bool(has_value)
