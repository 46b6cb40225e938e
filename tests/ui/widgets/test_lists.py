from streamlit.testing.v1 import AppTest


def seven_rows():
    import streamlit as st

    from assistant.ui.widgets import lists

    for row in lists.shown("rows", range(7)[: lists.needed("rows", 2)], 2):
        st.text(row)


def test_more_rows_are_offered_until_all_are_shown():
    page = AppTest.from_function(seven_rows, default_timeout=90).run()
    counts = [len(page.text)]
    while page.button:
        counts.append(len(page.button[0].click().run().text))
    assert counts == [2, 6, 7]
