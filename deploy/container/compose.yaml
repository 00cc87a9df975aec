# Put STORE_PASSWORD and ADMIN_TOKEN (`openssl rand -hex 24` each) in a .env file here, then:
#   docker compose up -d
#   docker compose run --rm -v /path/to/mail:/mail:ro bayesmilter train --spam /mail/spam --ham /mail/ham
name: bayesmilter

services:
  bayesmilter:
    build:
      context: ../..
      dockerfile: deploy/container/Dockerfile
    environment:
      BAYESMILTER_DATABASE: postgresql://bayesmilter:${STORE_PASSWORD:?}@store/bayesmilter
      BAYESMILTER_ADMIN_LISTEN: 0.0.0.0:10080
      BAYESMILTER_ADMIN_TOKEN: ${ADMIN_TOKEN:?}
    ports:
      - 127.0.0.1:10027:10027 # milter
      - 127.0.0.1:10028:10028 # spamd
      - 127.0.0.1:10080:10080 # console
    depends_on:
      store:
        condition: service_healthy
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 45s
    restart: unless-stopped

  store:
    image: postgres:17
    environment:
      POSTGRES_USER: bayesmilter
      POSTGRES_PASSWORD: ${STORE_PASSWORD:?}
    volumes:
      - store:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, bayesmilter]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  store:
