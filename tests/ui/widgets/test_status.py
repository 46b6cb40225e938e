import re

import pytest

from assistant.locales import LANGUAGES, catalog, set_language
from assistant.ui.widgets.status import in_page_words

# Whoever meets one of these has set it by its variable.
NOT_IN_THE_FORM = {"RERANK_MODEL", "EMBEDDING_API_KEY", "EMBEDDING_BASE_URL", "CHROMA_URL", "TAVILY_BASE_URL"}
NOT_IN_THE_FORM |= {"NOTES_DIR", "FOOTNOTE_DATA_DIR", "ALL_PROXY", "HTTPS_PROXY", "SSL_CERT_FILE"}
NOT_IN_THE_FORM |= {"HOUSE_RULES", "ROUTINE_MAX_TOKENS"}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_message_names_the_field_of_each_setting_that_has_one(language):
    set_language(language)
    parts = ("llm", "search", "tools", "react", "research", "notion", "privacy", "workspace")
    texts = " ".join(text for part in parts for text in catalog(language, part).values())
    assert "LLM_MODEL" in texts
    assert set(re.findall(r"[A-Z]{2,}_[A-Z_]+", in_page_words(texts))) <= NOT_IN_THE_FORM


def test_a_providers_own_key_is_the_one_field_for_a_key():
    assert in_page_words("Check DEEPSEEK_API_KEY.") == "Check “API key”."
