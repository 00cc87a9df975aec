"""Working as the daemon's user, while staying able to start doveadm as root.

The daemon can write in the store's folder. Root would follow any link that it laid there, and
would leave files that the daemon cannot open.
"""

import os
import pwd
from pathlib import Path

from bayesmilter.errors import InputError


def work_as(name: str | None, store: Path | None) -> None:
    """Takes on this account, or else the one that owns an SQLite store's folder.

    Only the effective ids change, so the daemon can neither signal nor trace this process.
    """
    if os.geteuid() != 0:
        return
    try:
        if name:
            account = pwd.getpwnam(name)
            user_id, group_id = account.pw_uid, account.pw_gid
        elif store and store.parent.is_dir():
            folder = store.parent.stat()
            user_id, group_id = folder.st_uid, folder.st_gid
        else:
            return
    except KeyError:
        raise InputError(f"there is no account {name}") from None
    if user_id != 0:
        os.setgroups(os.getgrouplist(name, group_id) if name else [])
        os.setegid(group_id)
        os.seteuid(user_id)
