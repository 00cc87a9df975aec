"""The site's files as they would be without us. `--undo` writes them; a new plan starts there."""

from contextlib import suppress
from pathlib import Path

from bayesmilter.errors import ConfigError
from bayesmilter.setup import SetupError
from bayesmilter.setup.dovecot_changes import without_include
from bayesmilter.setup.postconf import FILES, draft_of
from bayesmilter.setup.postfix_changes import take_out
from bayesmilter.setup.record import Record
from bayesmilter.setup.settings_changes import SettingsEditor, settings_in
from bayesmilter.setup.site_files import read_text
from bayesmilter.setup.wishes import Places


def without_us(places: Places, record: Record | None) -> dict[Path, str | None]:
    """Returns each text by its path. None is a file that would not be there."""
    postfix_files = [places.postfix_folder / name for name in FILES]
    texts = {path: read_text(path) for path in (*postfix_files, places.dovecot_file)}
    if missing := [path for path, text in texts.items() if text is None]:
        raise SetupError(f"{missing[0]} is not there")
    settings = read_text(places.settings_file)
    if record is None:
        return texts | {places.settings_file: settings}

    if not all(map(record.is_untouched, postfix_files)):
        present = {path.name: texts[path] or "" for path in postfix_files}
        with draft_of(places.postfix_folder, present) as draft:
            take_out(draft, record.postfix)
            texts |= {places.postfix_folder / name: text for name, text in draft.texts().items()}
    texts[places.dovecot_file] = without_include(texts[places.dovecot_file] or "")
    if settings is not None:
        with suppress(ConfigError):  # a broken file must not bar the way back; it stays as it is
            settings_in(settings)
            editor = SettingsEditor(settings)
            editor.take_out(record.settings)
            settings = editor.text()
    texts[places.settings_file] = settings
    for path in record.fingerprints:
        if record.is_untouched(path) or path not in texts:
            texts[path] = record.original(path)
    return texts
