# `diin serve` from diin-tf-slim. See docs/serving.md.
FROM python:3.11-slim AS build
RUN python -m venv /opt/diin
ENV PATH=/opt/diin/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY . ./
RUN pip install ./slim

FROM python:3.11-slim
COPY --from=build /opt/diin /opt/diin
ENV PATH=/opt/diin/bin:$PATH HOME=/home/diin
RUN useradd --create-home --uid 10001 diin
USER 10001
WORKDIR /home/diin
# The first answer fills the model's cache, so that a container starts quickly and offline.
RUN diin predict pretrained-large --premise "A dog runs." --hypothesis "An animal moves."
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["diin", "serve", "--host", "0.0.0.0"]
CMD ["pretrained-large"]
