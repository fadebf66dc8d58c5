# From the repository's root: docker build -f packaging/Dockerfile -t memwell .
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/memwell && /opt/memwell/bin/pip install --no-cache-dir "/source[postgres]"

FROM python:3.13-slim
RUN useradd --uid 10001 --create-home memwell && install -d -o memwell -g memwell -m 700 /data
COPY --from=build /opt/memwell /opt/memwell
ENV PATH=/opt/memwell/bin:$PATH MEMWELL_HOME=/data/home MEMWELL_MODEL_DIR=/data/models
# The container's boundary stands in for TLS, so publish the port on 127.0.0.1 only.
ENV MEMWELL_HTTP_PORT=7411 MEMWELL_HTTP_HOST=0.0.0.0 MEMWELL_HTTP_BEHIND_PROXY=true
USER 10001
VOLUME /data
EXPOSE 7411
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s CMD ["python", "-c", \
    "import os, urllib.request as u; u.build_opener(u.ProxyHandler({})).open(f'http://127.0.0.1:{os.environ[\"MEMWELL_HTTP_PORT\"]}/healthz')"]
CMD ["memwelld"]
