"""A cause is told in the reader's language, and says who wrote any detail that cannot be translated."""

import pytest

from curator_flask.connections import causes
from curator_flask.i18n import translate
from curator_flask.messages import coded


@pytest.mark.parametrize(
    ("cause", "detail", "ending"),
    [
        ("bad_key", "Wrong key. 100%", "a chave. Mensagem do provedor: “Wrong key. 100%”"),
        ("unreachable", "Connection refused", "ao provedor. Detalhe técnico: “Connection refused”"),
        ("no_verdict", "Maybe", "Ele respondeu: “Maybe”"),
        ("missing_input", "ofício", "está vazio (ofício)."),
        ("too_large", coded("too_many_pages", "More than %(count)s pages.", count=9), "demais (Mais de 9 páginas)."),
    ],
)
def test_only_other_peoples_words_are_quoted(cause, detail, ending):
    with translate.reading_in("pt_BR"):
        assert causes.describe(cause, detail).endswith(ending)
