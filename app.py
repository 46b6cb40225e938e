"""Footnote in the browser: `streamlit run app.py -- --notes DIR`."""

import streamlit as st

from assistant.ui.frame import draw
from assistant.ui.server import MIDDLEWARE, lifespan

app = st.App(draw, middleware=MIDDLEWARE, lifespan=lifespan)

if __name__ == "__main__":  # Streamlit's AppTest runs this file as a plain script.
    draw()
