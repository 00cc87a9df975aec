import pytest

from tests.support.browser import chromium
from tests.support.command import json_lines, refusal, run
from tests.support.mail import message, newsletter, write_folder

pytestmark = pytest.mark.slow

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Among the ham is one spam. The store is one that cannot be opened."""
    monkeypatch.chdir(tmp_path)
    for label in ("spam", "ham"):
        write_folder(tmp_path / label, label, 120)
    (tmp_path / "ham/mislabelled").write_bytes(message("spam", 500, subject=MARKUP))
    env = {"BAYESMILTER_DATABASE": "sqlite:////dev/null/store.db"}
    return lambda flags, **options: run("evaluate", *flags.split(), env=env, **options)


def test_folds_find_mislabelled_mail_and_compare_methods(evaluate):
    flags = "--spam spam --ham ham --compare classic --compare scoring.clues=3"
    (answer,) = json_lines(evaluate(f"{flags} --json"))
    assert answer["messages"]["scored"] == 241
    assert [x["name"] for x in answer["methods"]] == ["current", "classic", "scoring.clues=3"]
    current = answer["methods"][0]
    assert (current["ham_lost"]["count"], current["ham_lost"]["total"]) == (1, 121)
    assert current["mistakes"][0]["source"] == "ham/mislabelled"


def test_there_is_one_answer_about_the_threshold(evaluate, tmp_path, monkeypatch):
    for label in ("spam", "ham"):
        write_folder(tmp_path / label, label, 420)
    flags = "--spam spam --ham ham --split 25%"
    shown = evaluate(flags).stdout
    assert shown.count("spam_threshold") == 1 and "Keep policy.spam_threshold at auto" in shown
    (tmp_path / "fixed.yaml").write_text("policy: {spam_threshold: 0.9999}\nscoring: {clues: 2}")
    assert "Set policy.spam_threshold to auto" in evaluate(f"{flags} --config fixed.yaml").stdout


def test_a_limit_on_lost_ham_raises_the_threshold_only_if_the_fit_breaks_it(evaluate, tmp_path):
    (tmp_path / "few.yaml").write_text("scoring: {clues: 3}")

    def advice(flags):
        (answer,) = json_lines(evaluate(f"--spam spam --ham ham --json {flags}"))
        return answer["max_ham_lost"], answer["methods"][0]["recommendation"]

    most, loose = advice("--max-ham-lost 10%")
    assert (most, loose["is_auto"], loose["ham_lost"]["count"]) == (0.1, True, 1)
    _, strict = advice("--max-ham-lost 0 --config few.yaml")
    assert (strict["is_auto"], strict["ham_lost"]["count"]) == (False, 0)
    assert advice("--max-ham-lost 0") == (0, None)  # The mislabelled one is beyond any threshold.


def test_a_replay_with_mailboxes_learns_from_them(evaluate, tmp_path):
    """After the start, ham comes in words that the filter has not met."""
    for n in range(60, 120):
        body = " ".join(f"word{x}" for x in range(40))
        raw = f"From: a{n}@new.example\nSubject: s{n}\n\n{body}\n"
        (tmp_path / f"ham/{n:05}.eml").write_text(raw)
    lines = [f"{label} {label}/{n:05}.eml\n" for n in range(120) for label in ("spam", "ham")]
    (tmp_path / "index").write_text("".join(lines))
    flags = "--index index --replay --start 60 --per-day 30 --reported 0 --config wide.yaml --json"
    (tmp_path / "wide.yaml").write_text("policy: {ham_threshold: 0.000001}")
    silent, reading = (
        json_lines(evaluate(f"{flags} {x}"))[0]["methods"][0]["unsure"]["count"]
        for x in ("", "--opened 100%")
    )
    assert (silent, reading) == (60, 15)
    assert "needs --opened" in evaluate(f"{flags} --opened-spam 5%", check=False).stderr


def test_test_folders_get_what_train_and_classify_would_give(evaluate, tmp_path, sqlite_url):
    mixed = write_folder(tmp_path / "mixed", "spam", 6, 200)
    write_folder(mixed, "ham", 4, 300)
    write_folder(tmp_path / "more", "spam", 2, 400)
    (mixed / "duplicate").write_bytes(message("spam", 1))
    (answer,) = json_lines(evaluate("--spam spam --ham ham --test-ham mixed --json"))
    (method,) = answer["methods"]
    assert (method["folders"][0]["called_spam"]["rate"], answer["messages"]["duplicates"]) == (
        0.6,
        1,
    )
    run("train", "--spam", "spam", "--ham", "ham", "--database", sqlite_url)
    worst = method["mistakes"][0]
    (live,) = json_lines(run("classify", "--json", worst["source"], "--database", sqlite_url))
    assert live["log_odds"] == worst["log_odds"]
    (stats,) = json_lines(run("stats", "--json", "--database", sqlite_url))
    (answer,) = json_lines(
        evaluate("--spam spam --ham ham --test-ham mixed --test-spam more --json")
    )
    fitted = answer["methods"][0]["recommendation"]["spam_threshold"]
    assert stats["learning"]["threshold"]["probability"] == fitted != 0.999


def test_replay_of_a_trec_index(evaluate, tmp_path):
    lines = [f"{label} ../{label}/{n:05}.eml\r\n" for n in range(120) for label in ("spam", "ham")]
    (tmp_path / "full").mkdir()
    (tmp_path / "full/index").write_text("".join(lines), "utf-8-sig")
    (answer,) = json_lines(evaluate("--index full/index --replay --json"))
    assert (answer["messages"]["scored"], answer["methods"][0]["recall"]["rate"]) == (140, 1.0)


def test_a_replay_measures_the_digest(evaluate, tmp_path):
    (tmp_path / "ham/00100.eml").write_bytes(newsletter(1))
    lines = [f"{label} {label}/{n:05}.eml\n" for n in range(120) for label in ("spam", "ham")]
    (tmp_path / "index").write_text("".join(lines))
    (answer,) = json_lines(evaluate("--index index --replay --start 60 --per-day 30 --json"))
    digests = answer["methods"][0]["digests"]
    assert (digests["lost_ham_shown"]["count"], digests["lost_ham_shown"]["total"]) == (1, 1)
    assert 0.1 < digests["junk_listed"]["rate"] < 0.3


def test_a_replay_without_a_spam_archive_learns_only_if_users_report(evaluate, tmp_path):
    lines = [f"{label} ../{label}/{n:05}.eml\n" for n in range(120) for label in ("spam", "ham")]
    (tmp_path / "full").mkdir()
    (tmp_path / "full/index").write_text("".join(lines))
    flags = "--index full/index --replay --start 60 --start-spam 0 --per-day 30 --json"
    for habits, is_caught in (
        ("--reported 0", False),
        ("--reported 100% --delay 1 --html a", True),
    ):
        (answer,) = json_lines(evaluate(f"{flags} {habits}"))
        first, *_, last = (x["spam_missed"]["rate"] for x in answer["methods"][0]["periods"])
        assert (first, last < 0.1) == (1.0, is_caught)
    page = (tmp_path / "a").read_text()
    assert "Errors over time" in page and "too little mail to say" in page
    assert "need --replay" in evaluate("--index full/index --delay 1", check=False).stderr


def test_too_little_mail_is_said(evaluate):
    assert "too little mail" in refusal(evaluate("--spam spam --ham ham --split 0.1", check=False))


def test_the_report_is_one_file_with_charts_and_no_markup_from_mail(evaluate, tmp_path):
    evaluate("--spam spam --ham ham --html report.html")
    with chromium() as browser:
        page, asked = browser.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(url := (tmp_path / "report.html").as_uri())
        for chart in ("ROC curve", "Score histogram", "Learning curve"):
            assert page.get_by_role("img", name=chart).is_visible()
        assert page.get_by_text(MARKUP).is_visible()
        assert (asked, page.locator("script").count()) == ([url], 0)
