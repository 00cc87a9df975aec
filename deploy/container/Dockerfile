# From the top of the checkout: docker build -f deploy/container/Dockerfile -t bayesmilter .
FROM python:3.13-slim AS build
COPY pyproject.toml README.md LICENSE /source/
COPY bayesmilter /source/bayesmilter
COPY migrations /source/migrations
COPY deploy /source/deploy
RUN python -m venv /opt/bayesmilter && /opt/bayesmilter/bin/pip install --no-cache-dir '/source[postgres]'

FROM python:3.13-slim
RUN useradd --system --uid 10025 --create-home --home-dir /var/lib/bayesmilter bayesmilter
COPY --from=build /opt/bayesmilter /opt/bayesmilter
COPY deploy/container/bayesmilter.yaml /etc/bayesmilter/
ENV PATH=/opt/bayesmilter/bin:$PATH
USER 10025
VOLUME /var/lib/bayesmilter
EXPOSE 10027 10028
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import socket; s = socket.create_connection(('127.0.0.1', 10028), 10); s.sendall(b'PING SPAMC/1.5\\r\\n\\r\\n'); assert b'PONG' in s.recv(99)"]
ENTRYPOINT ["bayesmilter"]
CMD ["serve"]
