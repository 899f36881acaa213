from string import Formatter

import pytest
import translate
from qgis.PyQt.QtCore import QTranslator


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


@pytest.mark.parametrize("path", sorted(translate.FOLDER.glob("*.ts")), ids=lambda path: path.stem)
def test_no_translation_is_missing_or_stale(path, qgis_app):
    translations = translate.read(path)
    assert set(translations) == set(translate.source_texts()), "run scripts/dev translate"
    assert [source for source, text in translations.items() if not text] == []
    compiled = QTranslator()
    assert compiled.load(str(path.with_suffix(".qm")))
    for source, text in translations.items():
        assert placeholders(text) == placeholders(source)
        assert compiled.translate(translate.CONTEXT, source.encode()) == text, "run scripts/dev translate"
