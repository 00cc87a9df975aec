"""Made-up mail as programs store it."""

MBOX_LINE = b"From a@example.net Thu Jan  1 10:00:00 2026\n"


def write(top, files):
    for name, data in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(data)
    return top


def mbox(*messages):
    return b"".join(MBOX_LINE + raw.replace(b"\r", b"") + b"\n" for raw in messages)


def emlx(raw, flags=1):
    plist = b'<?xml version="1.0"?>\n<plist><key>flags</key>\n<integer>%d</integer></plist>\n'
    return b"%-10d\n" % len(raw) + raw + plist % flags


def report_safe(raw, kind=b"message/rfc822"):
    """As SpamAssassin wraps spam."""
    boundary = b"%d=" % len(raw)
    return (
        b"X-Spam-Flag: YES\nFrom: a@example.net\nSubject: wrapper\n"
        b'Content-Type: multipart/mixed; boundary="%b"\n\n'
        b"--%b\nContent-Type: text/plain\n\npts rule name\n"
        b"--%b\nContent-Type: %b; x-spam-type=original\n\n%b\n--%b--\n"
    ) % (boundary, boundary, boundary, kind, raw, boundary)
