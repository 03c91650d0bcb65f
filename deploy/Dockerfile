# Build from the repository's root: docker build -f deploy/Dockerfile -t hubbub .
FROM python:3.11-slim
RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt "/source[cluster,kafka,postgresql,mysql]"
RUN useradd --create-home hubbub && install --directory --owner hubbub /workspace
USER hubbub
ENV HUBBUB_WORKSPACE=/workspace
VOLUME /workspace
EXPOSE 8470
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8470/health')"]
CMD ["hubbub", "serve", "--host", "0.0.0.0"]
