"""Trains a store, starts the daemon, and tells a few stories with it."""

import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from demo import stories
from demo.sample import sample
from demo.site import Site


def main() -> None:
    with TemporaryDirectory(prefix="bayesmilter-demo-") as folder:
        site = Site(Path(folder))
        _heading("Training on a sample of made-up mail")
        _train(site)
        _heading("Starting the daemon")
        with site.serving():
            _heading("Mail that it has never seen gets a verdict, and a reason")
            stories.unseen_mail(site)
            _heading("Two users disagree, and both get their way")
            stories.users_who_disagree(site)
            _heading("The digest finds lost mail. Its sender is rescued, and a forger is not")
            stories.a_rescued_sender(site)
            _heading("One report stops a campaign, and finds the copies that got through")
            stories.a_campaign(site)
            for label in ("spam", "ham"):
                for raw in sample(label, range(100, 120)):
                    site.send(raw)
            _heading("The console")
            _offer_console(site)


def _train(site: Site) -> None:
    for label in ("spam", "ham"):
        (site.folder / label).mkdir()
        for number, raw in enumerate(sample(label, range(80))):
            (site.folder / label / f"{number}.eml").write_bytes(raw)
    site.run("train", "--spam", "spam", "--ham", "ham")


def _offer_console(site: Site) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        print("Run `make demo` in a terminal, and it stays up so that you can look around.")
        return
    print(f"Open http://127.0.0.1:{site.admin_port}/ and sign in with the token {site.token}")
    with suppress(EOFError, KeyboardInterrupt):
        input("Press Enter to stop. ")


def _heading(text: str) -> None:
    print(f"\n== {text}\n", flush=True)


if __name__ == "__main__":
    main()
