"""Putting the day's digests in users' inboxes.

They go straight there, past the mail server, the filter and Sieve. So none is junked, forwarded or
answered by a vacation script.
"""

import logging
import re
import secrets
import time

from bayesmilter.digest.choice import MOST_LINES
from bayesmilter.digest.letter import Letter, LetterWriter, Line
from bayesmilter.doveadm import DoveadmError, NoSuchUser
from bayesmilter.errors import InputError
from bayesmilter.filter import Filter
from bayesmilter.mail.authentication import header_addresses
from bayesmilter.recheck.mailboxes import Mailboxes
from bayesmilter.records.journal import Entry, time_of_id
from bayesmilter.records.tending import DigestDraft, SentDigest

log = logging.getLogger(__name__)

_MOST_WORDS = 3
_PLAIN_WORD = re.compile(r"[^\W\d_]{3,}(?: [^\W\d_]+)?|[^\x00-\u2e7f]{2,}")


def send_digests(spam_filter: Filter, mailboxes: Mailboxes, host: str) -> list[str]:
    """Returns a line for each user whose digest failed. It is safe to repeat."""
    digests, writer, now = spam_filter.digests, LetterWriter(spam_filter.settings), time.time()
    failures, sent = [], 0
    for digest in digests.unfinished(host):
        try:
            mailbox = mailboxes.open(digest.user)
            digests.end(digest, mailboxes.has_anywhere(mailbox, digest.id, digest.time))
        except NoSuchUser:
            digests.end(digest, was_sent=False)
        except DoveadmError as error:
            failures.append(f"{digest.user}: {error}")
    for draft in digests.drafts(now):
        try:
            sent += _send(draft, spam_filter, mailboxes, writer, host)
        except NoSuchUser:
            continue  # Their mailbox is on another host.
        except DoveadmError as error:
            failures.append(f"{draft.user}: {error}")
    log.info("sent %d digest(s)", sent)
    return failures


def preview_letter(spam_filter: Filter, name: str) -> Letter:
    """Looks into no mailbox. Raises InputError if the user would get no digest."""
    user = spam_filter.user_of(name)
    for draft in spam_filter.digests.drafts(time.time()):
        if draft.user == user:
            listed = [entry.id for entry in draft.entries[:MOST_LINES]]
            lines = [_line(spam_filter.journal.entry(entry_id), user) for entry_id in listed]
            return Letter("0" * 16, user, lines, 0, draft.blocked[: MOST_LINES - len(lines)])
    raise InputError(f"{user} has nothing to be asked, has had today's digest, or has stopped it")


def _send(
    draft: DigestDraft, spam_filter: Filter, mailboxes: Mailboxes, writer: LetterWriter, host: str
) -> bool:
    mailbox, now = mailboxes.open(draft.user), time.time()
    in_junk = mailboxes.copies(mailbox, mailbox.junk, spam_filter.digests.listed_from(now))
    unread = {copy.id for copy in in_junk if copy.id and not copy.touch}
    listed = [entry.id for entry in draft.entries if entry.id in unread][:MOST_LINES]
    blocked = draft.blocked[: MOST_LINES - len(listed)]  # The rest wait for the next digest.
    # Hosts may share their list of users. With an empty Junk, the mail may then be on another.
    if not (listed or (blocked and (in_junk or len(spam_filter.tending.hosts()) <= 1))):
        return False
    others = sum(time_of_id(x) > draft.since for x in unread.difference(listed))
    digest = SentDigest(secrets.token_hex(8), draft.user, now, listed, blocked)
    lines = [_line(spam_filter.journal.entry(entry_id), draft.user) for entry_id in listed]
    raw = writer.write(Letter(digest.id, draft.user, lines, others, blocked))
    if not spam_filter.digests.begin(digest, host):
        return False
    mailboxes.put_in_inbox(mailbox, raw)
    spam_filter.digests.end(digest, was_sent=True)
    return True


def _line(entry: Entry, user: str) -> Line:
    """The address is shown beside the name, since a rescue lets that address through."""
    address = next(iter(header_addresses(entry.author.encode(errors="replace"))), entry.sender)
    about = entry.author, address, entry.subject, entry.time
    if any(x.user == user and x.verdict.proof for x in entry.deliveries):
        return Line(*about, "unproven")
    against = (clue.token for clue in entry.verdict.clues if clue.probability > 0.5)
    words = (token.removeprefix("subject:") for token in against)
    plain = list(dict.fromkeys(word for word in words if _PLAIN_WORD.fullmatch(word)))
    return Line(*about, "words" if plain else "form", plain[:_MOST_WORDS])
