# hilbot with PostgreSQL. This file has been linted, but never run.
# It takes SLACK_BOT_TOKEN, SLACK_APP_TOKEN and POSTGRES_PASSWORD from a .env file beside it.
name: hilbot

services:
  hilbot:
    build: ..
    depends_on:
      postgres:
        condition: service_healthy
    volumes:
      # The folder and not the file, or the container would not see a file that an editor has replaced.
      - ./config:/etc/hilbot:ro
      # The last audit hash, by which a restored backup is noticed.
      - state:/var/lib/hilbot
    environment:
      HILBOT_CONFIG: /etc/hilbot/hilbot.toml
      HILBOT_DATABASE_URL: postgresql://hilbot@postgres/hilbot
      # Apart from the URL, where it would have to be escaped.
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
      SLACK_APP_TOKEN: ${SLACK_APP_TOKEN:?Set SLACK_APP_TOKEN in .env}
      SLACK_BOT_TOKEN: ${SLACK_BOT_TOKEN:?Set SLACK_BOT_TOKEN in .env}
    ports:
      # It speaks plain HTTP. Put TLS in front before you open it to other machines.
      - '127.0.0.1:8470:8470'
    restart: unless-stopped
    cap_drop: [ALL]
    read_only: true
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 20s
    tmpfs: [/tmp]

  postgres:
    image: postgres:17
    volumes:
      - postgres:/var/lib/postgresql/data
    environment:
      POSTGRES_DB: hilbot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
      POSTGRES_USER: hilbot
    restart: unless-stopped
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hilbot]
      interval: 5s
      retries: 12

volumes:
  postgres:
  state:
