import pytest

from assistant.text.sentences import sentences, split_sentences


@pytest.mark.parametrize(
    "parts",
    [
        ["It costs 3.50 today. ", "Dr. Lee and Mrs. Roe agree! ", "Do you?"],
        ['"Stop!" she said. ', "**Then it ended.** ", "J. Smith left, e.g. Monday"],
        ["他说：“好。”", "然后走了；", "没有回来！"],
        ["Call foo._bar first\n", "- then rest"],
    ],
)
def test_sentences_end_where_a_reader_would_stop(parts):
    assert split_sentences("".join(parts)) == parts
    assert sentences("\n\n".join(parts)) == [part.strip() for part in parts]
