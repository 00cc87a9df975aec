"""What a calendar program shows of an invitation (RFC 5545)."""

import re

_FOLD = re.compile(r"\r?\n[ \t]")
_SHOWN_PROPERTY = re.compile(
    r"""(?imx)
    ^ (?: summary | description | location | comment | url | attach | conference )
    (?P<parameters> ; (?: [^":\n]++ | "[^"\n]*+" )*+ )?
    : (?P<value> .*+ )
    """
)
_ESCAPE = re.compile(r"\\(.)")


def invitation_text(source: str) -> str:
    """Text that is no calendar is shown as it is."""
    if "BEGIN:V" not in source.upper():
        return source
    values = [
        value
        for parameters, value in _SHOWN_PROPERTY.findall(_FOLD.sub("", source))
        if "base64" not in parameters.lower()
    ]
    return _ESCAPE.sub(lambda escape: "\n" if escape[1] in "nN" else escape[1], "\n".join(values))
