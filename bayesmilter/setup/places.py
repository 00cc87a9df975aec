"""Where the mail server's files are, and where ours go."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_ACCOUNT = "bayesmilter:bayesmilter-mail"


@dataclass(frozen=True)
class Places:
    postfix_folder: Path
    dovecot_file: Path
    settings_file: Path
    prefix: Path  # stands for / in the paths below
    user: str  # runs the daemon
    group: str  # joins the daemon and Dovecot's mail processes, for their sockets alone

    @property
    def uses_systemd(self) -> bool:
        return self.prefix == Path("/") and Path("/run/systemd/system").is_dir()

    @property
    def store_folder(self) -> Path:
        return self.prefix / "var/lib/bayesmilter"

    @property
    def socket_folder(self) -> Path:
        return self.prefix / "run/bayesmilter"

    @property
    def scripts_folder(self) -> Path:
        return self.dovecot_file.parent / "bayesmilter"
