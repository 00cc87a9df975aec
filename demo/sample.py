"""Made-up mail: each message is a few sentences on one topic."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import EmailMessage
from email.policy import SMTP

MAIL_HOST = "mx.example.org"


@dataclass(frozen=True)
class Topic:
    sender: str
    subjects: tuple[str, ...]
    sentences: tuple[str, ...]


TOPICS = {
    "spam": (
        Topic(
            "Prize Office <claims@prize-office.example>",
            ("You have WON a cash prize!!!", "Final notice: claim your winnings", "Lucky winner"),
            (
                "Congratulations, your email address was selected in our international lottery.",
                "You have won a cash prize of $2,500,000!!!",
                "To claim your prize, send your full name and bank details today.",
                "A small processing fee is required before we release the funds.",
                "Keep this notice strictly confidential.",
                "Act now, as unclaimed winnings expire in 48 hours.",
                "Click here to claim: http://prize-office.example/claim/winner",
            ),
        ),
        Topic(
            "Account Security <alert@secure-login.example>",
            ("Your account is suspended", "URGENT: verify your password", "Unusual sign-in"),
            (
                "Dear customer, we detected unusual activity on your account.",
                "Your mailbox will be suspended within 24 hours.",
                "Verify your password immediately to avoid losing access.",
                "Confirm your identity and card details on our secure page.",
                "Failure to comply will result in permanent closure.",
                "Click here to verify: http://secure-login.example/verify/account",
            ),
        ),
        Topic(
            "Best Deals <offers@mega-deals.example>",
            ("Save 90% today only!", "Exclusive offer just for you", "FREE shipping, cheap pills"),
            (
                "Huge discounts on luxury watches and cheap pills, no prescription needed!",
                "This exclusive offer ends at midnight.",
                "Earn $5,000 a week from home with our guaranteed crypto investment.",
                "Order now and get FREE shipping, 100% risk free.",
                "Thousands of happy customers cannot be wrong!!!",
                "Buy now at http://mega-deals.example/offer/discount",
            ),
        ),
    ),
    "ham": (
        Topic(
            "Planning <planning@example.org>",
            ("Agenda for Thursday", "Minutes of the budget meeting", "Re: next quarter"),
            (
                "The agenda for Thursday's meeting is in the shared folder.",
                "Could you look over the draft budget before we meet?",
                "We agreed to move the review to next week.",
                "I have added your comments to the minutes.",
                "The room on the second floor is booked from ten.",
                "Let me know if that time does not suit you.",
                "Thanks, and see you there.",
            ),
        ),
        Topic(
            "Release Team <release@dev.example.org>",
            ("Re: patch for the parser", "Tests fail on the release branch", "Review needed"),
            (
                "The patch fixes the crash in the parser and adds a test.",
                "I think the failure comes from the change we merged yesterday.",
                "Could you rebase it on the release branch?",
                "The build log is at https://dev.example.org/builds/latest",
                "It looks good to me, apart from one comment on the docs.",
                "Thanks for the review, I will send a second version.",
            ),
        ),
        Topic(
            "Walking Club <walks@example.com>",
            ("Sunday's walk", "Re: lunch afterwards?", "Photos from the weekend"),
            (
                "We meet at the station on Sunday at nine.",
                "The forecast says rain, so bring a coat and boots.",
                "Shall we have lunch at the place by the river afterwards?",
                "I have put the photos from last weekend in the shared folder.",
                "Let me know if you need a lift.",
                "Thanks again for planning the route.",
            ),
        ),
    ),
}

# Written apart from the sentences above, so the filter has never seen them.
UNSEEN = (
    (
        "Awards Desk <desk@global-awards.example>",
        "Claim your $900,000 prize now!!!",
        "Dear winner, congratulations! Your address has won our cash lottery.\n"
        "Send your bank details within 48 hours, or the funds expire. Click here to claim.",
    ),
    (
        "Facilities <facilities@example.org>",
        "Re: room for the review meeting",
        "The second floor is taken on Thursday, so I have booked the library.\n"
        "Could you add that to the agenda? Let me know if you need anything else. Thanks.",
    ),
)


def compose(sender: str, subject: str, body: str, number: int, is_signed: bool = False) -> bytes:
    message = EmailMessage(SMTP)
    if is_signed:  # as the MTA notes a good DKIM signature
        domain = sender.rpartition("@")[2].rstrip(">")
        message["Authentication-Results"] = f"{MAIL_HOST}; dkim=pass header.d={domain}"
    message["From"], message["To"], message["Subject"] = sender, "user@example.org", subject
    message["Message-ID"] = f"<{number}@{sender.rpartition('@')[2]}"
    message.set_content(body)
    return message.as_bytes()


def sample(label: str, numbers: range) -> Iterator[bytes]:
    for number in numbers:
        chance = random.Random(f"{label}{number}")
        topic = chance.choice(TOPICS[label])
        body = "\n".join(chance.sample(topic.sentences, chance.randint(1, 4)))
        yield compose(topic.sender, chance.choice(topic.subjects), body, number)
