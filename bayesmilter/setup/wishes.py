"""What the admin asked `setup` for, and where the mail server's files are."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

DEFAULT_ACCOUNT = "bayesmilter:bayesmilter-mail"

Mode = Literal["personal", "milter"]


@dataclass(frozen=True)
class Wishes:
    """A field that is None leaves the choice to us."""

    mode: Mode | None
    is_trial: bool
    domain: str | None
    test_user: str | None
    first_port: int
    # These two go straight into the settings file, where the admin may change them.
    database: str | None = None
    digest: bool | None = None

    def after(self, earlier: "Wishes") -> "Wishes":
        """An earlier run's choices stand unless they are made anew. A trial is not repeated."""
        return replace(
            self,
            mode=self.mode or earlier.mode,
            domain=self.domain or earlier.domain,
            test_user=self.test_user or earlier.test_user,
        )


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
