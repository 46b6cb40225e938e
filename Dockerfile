FROM python:3.11-slim AS build
# A package mirror: --build-arg PIP_INDEX_URL=URL. It stays in this stage, with any password in it.
ARG PIP_INDEX_URL
WORKDIR /source
COPY pyproject.toml constraints.txt README.md app.py ./
COPY .streamlit/config.toml .streamlit/
COPY assistant assistant
# The wheel bundles ./notes as samples. Yours may be there, so the image gets an empty folder.
RUN mkdir notes \
    && python -m venv /opt/footnote \
    && /opt/footnote/bin/pip install --no-cache-dir -c constraints.txt '.[ocr]'

FROM python:3.11-slim
# Anyone may write to /data, so that the container can also run as whoever owns the notes.
RUN useradd --uid 1000 --home-dir /data --no-create-home footnote \
    && install -d -m 1777 /data
COPY --from=build /opt/footnote /opt/footnote
ENV PATH=/opt/footnote/bin:$PATH \
    HOME=/data \
    NOTES_DIR=/notes \
    FOOTNOTE_DATA_DIR=/data/state \
    FOOTNOTE_CACHE_DIR=/data/cache \
    HF_HOME=/data/models
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=5); c.request('GET', '/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["footnote"]
# Beyond loopback, so it refuses to start without FOOTNOTE_TOKEN.
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
