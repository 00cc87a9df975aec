"""The Sieve scripts that file spam and learn from moves, made from the table of folder names.

`python -m bayesmilter.setup.sieve` prints the second, to renew deploy/dovecot/sieve/moves.sieve.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from string import Template

from bayesmilter.mail.folder_names import NAMES, PARENTS, SEPARATORS, Role

_WIDTH = 96
_USUAL_SHARED = ("shared/", "shared.", "public/", "public.", "Other Users/")


class _Script(Template):
    delimiter = "%"  # Sieve's own variables have the dollar sign


_MOVES = _Script(r"""# Into Junk teaches spam. Out of Junk teaches ham, unless it is thrown away.
# Made by `python -m bayesmilter.setup.sieve`. A folder counts by its special-use flag or its name.
require ["vnd.dovecot.pipe", "vnd.dovecot.imapsieve", "copy", "imapsieve", "environment",
         "variables", "special-use", "regex"];

if environment :matches "imap.user" "*" { set "user" "${1}"; }
if environment :matches "imap.mailbox" "*" { set "to" "${1}"; }
if environment :matches "vnd.dovecot.mailbox-from" "*" { set "from" "${1}"; }

# Each folder's own name, and the name of the top folder that it lies in.
%to_names
%from_names

if environment :is "imap.cause" "APPEND" {
  # Some programs move by uploading a copy. It has no source, but mail that we tagged was in Junk.
  if header :matches "%header" "spam;*" { set "was_junk" "yes"; }
} elsif specialuse_exists "${from}" "\\Junk" {
  set "was_junk" "yes";
} elsif string %any_case :is ["${from_name}", "${from_top}"] %junk {
  set "was_junk" "yes";
}

if specialuse_exists "${to}" "\\Junk" {
  pipe :copy "%program" ["spam", "${user}"];
} elsif string %any_case :is "${to_name}" %junk {
  pipe :copy "%program" ["spam", "${user}"];
} elsif string :is "${was_junk}" "yes" {
  # A subfolder of Junk teaches nothing: it may be Junk/Old, or Junk/Mistakes.
  if not anyof (
    specialuse_exists "${to}" "\\Trash",
    specialuse_exists "${to}" "\\Drafts",
    specialuse_exists "${to}" "\\Sent",
    string %any_case :is "${to_top}" %junk,
    string %any_case :is ["${to_name}", "${to_top}"] %not_kept
  ) {
    pipe :copy "%program" ["ham", "${user}"];
  }
}
""")


# In a shared folder, such as shared/bob/Junk, the owner's name may have any number of levels.
_NAMES = _Script(r"""set "%{side}_name" "${%side}";
if string %any_case :matches "${%side}" %parents { set "%{side}_name" "${1}"; }
set "%{side}_top" "${%{side}_name}";
if string :matches "${%{side}_name}" %levels { set "%{side}_top" "${1}"; }
if allof (string %any_case :matches "${%side}" %shared,
          string :regex "${%side}" "([^%marks]+)[%marks]([^%marks]+)$") {
  set "%{side}_top" "${1}";
  set "%{side}_name" "${2}";
}""")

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


def moves_script(
    header: str = "X-Bayesmilter",
    program: str = "teach",
    shared: Sequence[str] = (),
    junk: str = "Junk",
) -> str:
    """`program` is what `teach` is called in sieve_pipe_bin_dir.

    `shared` are the prefixes of shared folders. There no flag shows, so `junk` is known by name.
    """
    any_case = ':comparator "i;ascii-casemap"'  # the default, but not in Dovecot 2.3
    values = {
        "any_case": any_case,
        "parents": _string_list(f"{name}{mark}*" for name in PARENTS for mark in SEPARATORS),
        "levels": _string_list(f"*{mark}*" for mark in sorted(SEPARATORS, reverse=True)),
        "shared": _string_list(f"{prefix}*" for prefix in shared or _USUAL_SHARED),
        "marks": SEPARATORS,
    }
    return _MOVES.substitute(
        header=header,
        program=program,
        any_case=any_case,
        to_names=_NAMES.substitute(values, side="to"),
        from_names=_NAMES.substitute(values, side="from"),
        junk=_string_list(dict.fromkeys((junk, *_spellings(Role.JUNK)))),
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
