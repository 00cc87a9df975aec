"""The Sieve scripts that file spam and learn from moves, made from the table of folder names.

`python -m bayesmilter.setup.sieve` prints the second, to renew deploy/dovecot/sieve/moves.sieve.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from string import Template

from bayesmilter.mail.folder_names import NAMES, PARENTS, SEPARATORS, Role

_WIDTH = 96


class _Script(Template):
    delimiter = "%"  # Sieve's own variables have the dollar sign


_MOVES = _Script(r"""# Into Junk teaches spam. Out of Junk teaches ham, unless it is thrown away.
# Made by `python -m bayesmilter.setup.sieve`. A folder counts by its special-use flag or its name.
require ["vnd.dovecot.pipe", "vnd.dovecot.imapsieve", "copy", "imapsieve", "environment",
         "variables", "special-use"];

if environment :matches "imap.user" "*" { set "user" "${1}"; }
if environment :matches "imap.mailbox" "*" { set "to" "${1}"; }
if environment :matches "vnd.dovecot.mailbox-from" "*" { set "from" "${1}"; }

# Each folder's name without a leading INBOX, and the top level of that name.
set "to_name" "${to}";
set "from_name" "${from}";
if string %any_case :matches "${to}" %parents { set "to_name" "${1}"; }
if string %any_case :matches "${from}" %parents { set "from_name" "${1}"; }
set "to_top" "${to_name}";
set "from_top" "${from_name}";
if string :matches "${to_name}" %levels { set "to_top" "${1}"; }
if string :matches "${from_name}" %levels { set "from_top" "${1}"; }

if environment :is "imap.cause" "APPEND" {
  # Some programs move by uploading a copy. It has no source, but mail that we tagged was in Junk.
  if header :matches "%header" "spam;*" { set "was_junk" "yes"; }
} elsif specialuse_exists "${from}" "\\Junk" {
  set "was_junk" "yes";
} elsif string %any_case :is "${from_top}" %junk {
  set "was_junk" "yes";
}

if specialuse_exists "${to}" "\\Junk" {
  pipe :copy "%program" ["spam", "${user}"];
} elsif string %any_case :is "${to_top}" %junk {
  # Not a subfolder, which may be one such as Junk/Mistakes.
  if string :is "${to_top}" "${to_name}" {
    pipe :copy "%program" ["spam", "${user}"];
  }
} elsif string :is "${was_junk}" "yes" {
  if not anyof (
    specialuse_exists "${to}" "\\Trash",
    specialuse_exists "${to}" "\\Drafts",
    specialuse_exists "${to}" "\\Sent",
    string %any_case :is "${to_top}" %not_kept
  ) {
    pipe :copy "%program" ["ham", "${user}"];
  }
}
""")


_FILING = _Script(r"""# Made by `bayesmilter setup`. Files spam into the user's Junk folder.
require ["fileinto", "mailbox", "special-use"];

# bayesmilter removes incoming copies of this header, so a sender cannot forge it.
if header :matches "%header" "spam;*" {
  if not specialuse_exists "\\Junk" {
    # A mail program may have made one under another name.
%others
  }
  fileinto :specialuse "\\Junk" :create "%usual";
  stop;
}
""")


def filing_script(header: str, prefix: str, usual: str) -> str:
    """`prefix` begins every folder's name. `usual` is made for a user who has no Junk folder."""
    names = dict.fromkeys(prefix + name for name in (usual, *NAMES[Role.JUNK]))
    others = (f'    if mailboxexists "{name}" {{ fileinto "{name}"; stop; }}' for name in names)
    return _FILING.substitute(header=header, usual=prefix + usual, others="\n".join(others))


def moves_script(header: str = "X-Bayesmilter", program: str = "teach") -> str:
    """`program` is the name, in sieve_pipe_bin_dir, of deploy/dovecot/sieve/teach."""
    return _MOVES.substitute(
        header=header,
        program=program,
        any_case=':comparator "i;ascii-casemap"',  # the default, but not in Dovecot 2.3
        parents=_string_list(f"{name}{mark}*" for name in PARENTS for mark in SEPARATORS),
        levels=_string_list(f"*{mark}*" for mark in sorted(SEPARATORS, reverse=True)),
        junk=_string_list(_spellings(Role.JUNK)),
        not_kept=_string_list(_spellings(Role.TRASH, Role.DRAFTS, Role.SENT)),
    )


def _spellings(*roles: Role) -> Iterator[str]:
    """Sieve ignores the case of ASCII letters only, and never ignores accents."""
    seen = set()
    for name in (name for role in roles for name in NAMES[role]):
        letters = unicodedata.normalize("NFD", name)
        unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
        for spelling in (name, name.lower(), unaccented if unaccented.isascii() else name):
            if (folded := spelling.encode().lower()) not in seen:
                seen.add(folded)
                yield spelling


def _string_list(texts: Iterable[str]) -> str:
    lines = [""]
    for text in texts:
        if len(lines[-1]) + len(text) > _WIDTH - 8:
            lines.append("")
        lines[-1] += f' "{text}",'
    if len(lines) == 1 and len(lines[0]) < _WIDTH // 2:
        return f"[{lines[0].strip(' ,')}]"
    return "[\n   " + "\n   ".join(lines).removesuffix(",") + "\n  ]"


if __name__ == "__main__":
    print(moves_script(), end="")
