"""What the demo shows. Every verdict that it prints is the running daemon's."""

from demo.sample import UNSEEN, compose, sample
from demo.site import Site

SALES, SUPPORT, OFFICE, STORES = (
    f"{x}@example.org" for x in ("sales", "support", "office", "stores")
)

_CLUB, _SHOP = "Walking Club <walks@example.com>", "Watch Shop <orders@watch-shop.example>"
_WALK = "We meet at the station on Sunday at nine. Let me know if you need a lift. Walk {}."
_OFFERS = (
    "Huge discounts on luxury watches! Order now and get FREE shipping.",
    "This exclusive offer ends at midnight. Thousands of happy customers cannot be wrong!!!",
    "Dear customer, verify your password immediately. Click here to claim your cash prize!!!",
)
_PHISH = (
    "Salary slips now live in a new portal. All staff must sign on there once, using their usual\n"
    "login, before this month's pay run closes. Anyone who misses that gets paid late. It is\n"
    "at https://docs-viewer.example/payroll from Thursday. Reference {}."
)


def unseen_mail(site: Site) -> None:
    for number, (sender, subject, body) in enumerate(UNSEEN):
        print(f"Subject: {subject}\n{site.send(compose(sender, subject, body, number))}")
    site.run("explain", stdin=compose(*UNSEEN[0], 0))


def users_who_disagree(site: Site) -> None:
    letters = [compose(_CLUB, "Sunday's walk", _WALK.format(n), 200 + n) for n in range(3)]
    _deliver(site, "Both get the walking club's letter:", letters[0], SALES, SUPPORT)
    print("Sales is tired of it, and junks two.")
    for letter in letters[:2]:
        site.report(letter, "spam", SALES)
    _deliver(site, "\nThe next letter:", letters[2], SALES, SUPPORT)


def a_rescued_sender(site: Site) -> None:
    bodies = f"{_OFFERS[0]}\nThanks for last week's order.", _OFFERS[1]
    first, second = (compose(_SHOP, "Save 90% today only!", bodies[n], n, True) for n in (0, 1))
    for raw in sample("spam", range(200, 203)):
        site.send(raw, STORES)
    _deliver(site, "A shop that stores deals with writes like a spammer:", first, STORES)
    print("It lies in Junk among three real spams. Next morning, `tend` would send this:\n")
    site.wait_for_daemon()
    site.run("digest", "preview", STORES)
    print("\nStores rescues it.")
    site.report(first, "ham", STORES)
    _deliver(site, "\nThe shop's next message, with its DKIM signature:", second, STORES)
    forged = compose(_SHOP, "URGENT: verify your password", _OFFERS[2], 2)
    _deliver(site, "A forgery of its address, without one:", forged, STORES)


def a_campaign(site: Site) -> None:
    sender, users = "Payroll <payroll@docs-viewer.example>", (SALES, SUPPORT, OFFICE, STORES)
    copies = [compose(sender, "Payroll document", _PHISH.format(n), n) for n in range(5)]
    print("A phish of a new kind reaches four inboxes:")
    ids = [_show_verdict(site, copy, user) for copy, user in zip(copies, users, strict=False)]
    print("\nThe office reports its copy.")
    site.report(copies[users.index(OFFICE)], "spam", OFFICE)
    _deliver(site, "\nThe next copy:", copies[-1], SUPPORT)
    site.run("explain", stdin=copies[-1])
    print("\nThese are already in inboxes. With Dovecot and `tend`, one button moves them:")
    site.run("recheck", "--like", ids[users.index(OFFICE)])


def _deliver(site: Site, caption: str, raw: bytes, *users: str) -> None:
    print(caption)
    for user in users:
        _show_verdict(site, raw, user)
    print()


def _show_verdict(site: Site, raw: bytes, user: str) -> str:
    """Returns the message's id."""
    header = site.send(raw, user).partition("\n")[0]
    print(f"  {user:20} {header}")
    return header.partition("id=")[2].partition(";")[0]
