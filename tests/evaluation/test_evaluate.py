import pytest
import yaml

from bayesmilter.config.settings import Settings
from tests.support.browser import chromium
from tests.support.command import json_lines, refusal, run
from tests.support.mail import message, write_folder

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


def test_the_recommendation_can_be_pasted(evaluate):
    shown = evaluate("--spam spam --ham ham --split 50% --max-ham-lost 10%").stdout
    assert Settings(**yaml.safe_load(shown[shown.index("policy:") :])).policy != Settings().policy


def test_test_folders_get_what_train_and_classify_would_give(evaluate, tmp_path, sqlite_url):
    mixed = write_folder(tmp_path / "mixed", "spam", 6, 200)
    write_folder(mixed, "ham", 4, 300)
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


def test_replay_of_a_trec_index(evaluate, tmp_path):
    lines = [f"{label} ../{label}/{n:05}.eml\r\n" for n in range(120) for label in ("spam", "ham")]
    (tmp_path / "full").mkdir()
    (tmp_path / "full/index").write_text("".join(lines), "utf-8-sig")
    (answer,) = json_lines(evaluate("--index full/index --replay --json"))
    assert (answer["messages"]["scored"], answer["methods"][0]["recall"]["rate"]) == (140, 1.0)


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
