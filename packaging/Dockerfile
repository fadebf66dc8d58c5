# From the repository's root: docker build -f packaging/Dockerfile -t memwell .
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/memwell && /opt/memwell/bin/pip install --no-cache-dir /source

FROM python:3.13-slim
RUN useradd --uid 10001 --create-home memwell && install -d -o memwell -g memwell -m 700 /data
COPY --from=build /opt/memwell /opt/memwell
ENV PATH=/opt/memwell/bin:$PATH MEMWELL_HOME=/data/home MEMWELL_MODEL_DIR=/data/models
USER 10001
VOLUME /data
HEALTHCHECK --interval=30s --timeout=25s --start-period=30s CMD ["memctl", "status"]
CMD ["memwelld"]
