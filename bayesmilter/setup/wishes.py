"""What the admin asked `setup` for."""

from dataclasses import dataclass, replace
from typing import Literal

Mode = Literal["personal", "milter"]


@dataclass(frozen=True)
class Wishes:
    """None leaves the choice to us."""

    mode: Mode | None
    is_trial: bool
    domain: str | None
    test_user: str | None
    first_port: int
    database: str | None = None

    def after(self, earlier: "Wishes") -> "Wishes":
        """An earlier run's choices stand unless they are made anew. A trial is not repeated."""
        return replace(
            self,
            mode=self.mode or earlier.mode,
            domain=self.domain or earlier.domain,
            test_user=self.test_user or earlier.test_user,
            database=self.database or earlier.database,
        )
