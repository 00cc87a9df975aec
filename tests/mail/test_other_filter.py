import pytest

from bayesmilter.config.limits import Limits
from bayesmilter.config.policy import Policy
from bayesmilter.mail.message import parse
from bayesmilter.mail.other_filter import other_verdict


@pytest.mark.parametrize(
    ("headers", "verdict"),
    [
        ("X-Spam: Yes", "spam"),
        ("X-Spamd-Result: default: True [16.00 / 15.00];\n\tBAYES_SPAM(5.1)", "spam"),
        ("X-Spamd-Result: default: False [7.00 / 15.00]\nX-Rspamd-Action: add header", "spam"),
        ("X-Rspamd-Action: no action", "ham"),
        ("X-Spam-Flag: YES", "spam"),
        ("X-Spam-Flag: NO\nX-Spam-Status: No, score=1.0 tests=BAYES_00", "ham"),
        ("X-Spam-Status: Yes, score=9.1\nX-Spam-Status: No", "spam"),
        ("X-Bogosity: Unsure, tests=bogofilter, spamicity=0.52", "ham"),
        ("X-Bogosity: Spam, tests=bogofilter", "spam"),
        ("X-Mailer: yes", "none"),
    ],
)
def test_the_usual_filters_headers(headers, verdict):
    top = parse(f"{headers}\nSubject: a\n\nbody".encode(), Limits()).entities[0]
    assert other_verdict(top, Policy(trial=True)) == verdict
    assert other_verdict(top, Policy()) == ""
