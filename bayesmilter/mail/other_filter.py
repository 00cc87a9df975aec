"""Another spam filter's verdict, from the headers that it added.

A sender can write these too, so they serve a trial's figures and never a verdict.
"""

import re
from typing import Literal

from bayesmilter.config.policy import Policy
from bayesmilter.mail.mime import Entity

# For each header, how its value starts on spam. Any other value means that the mail was let in.
_SPAM_VALUES = {
    name: re.compile(rb"(?i)(?:%b)\b" % value)
    for name, value in {
        b"x-rspamd-action": rb"add header|rewrite subject|reject|quarantine",
        b"x-spam": rb"yes|true",  # rspamd
        b"x-spam-flag": rb"yes|true",  # SpamAssassin and Amavis
        b"x-spam-status": rb"yes",
        b"x-spamd-result": rb"\w+: true",
        b"x-bogosity": rb"spam|yes",
        b"x-dspam-result": rb"spam|blacklisted|blocklisted",
        b"x-crm114-status": rb"spam",
    }.items()
}


def other_verdict(top: Entity, policy: Policy) -> Literal["spam", "ham", "none", ""]:
    """Returns "" outside a trial, and "none" without such a header, as rspamd leaves good mail."""
    if not policy.trial:
        return ""
    values = {name: value for name in _SPAM_VALUES if (value := top.field(name).strip())}
    if any(_SPAM_VALUES[name].match(value) for name, value in values.items()):
        return "spam"
    return "ham" if values else "none"
