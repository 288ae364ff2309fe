# The image of `hilbot serve`. This file has been linted, but never built or run.
FROM python:3.13-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/hilbot \
    && /opt/hilbot/bin/pip install --no-cache-dir --constraint constraints.txt '.[postgres,rules]'

FROM python:3.13-slim
COPY --from=build /opt/hilbot /opt/hilbot
RUN useradd --uid 10001 --no-create-home hilbot \
    && install -d -o hilbot /var/lib/hilbot
ENV PATH=/opt/hilbot/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    XDG_STATE_HOME=/var/lib \
    HILBOT_DATABASE_URL=sqlite:////var/lib/hilbot/hilbot.db
USER 10001
# A hilbot.toml that is mounted here is read at the start, and on SIGHUP.
WORKDIR /etc/hilbot
VOLUME /var/lib/hilbot
EXPOSE 8470
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8470); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["hilbot"]
CMD ["serve", "--host", "0.0.0.0"]
