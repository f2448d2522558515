# A ledger, a Prefect server, two workers and the bot. One machine needs only the Dockerfile.
#
#   WORKSPACE=$PWD docker compose --env-file .env -f PATH/TO/deploy/compose.yaml up --build
#
# Without WORKSPACE, the repository's own is used.
name: signoff

x-signoff: &signoff
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  volumes:
    - {type: bind, source: "${WORKSPACE:-..}", target: /workspace}
  environment:
    SIGNOFF_DATABASE_URL: postgresql+psycopg://signoff:${POSTGRES_PASSWORD:?Set it in .env, to letters and digits}@ledger/signoff
    PREFECT_API_URL: http://prefect:4200/api
    PREFECT_API_AUTH_STRING: ${PREFECT_API_AUTH_STRING:?Set it in .env, as user:password}
    no_proxy: prefect,${no_proxy:-},${NO_PROXY:-}
  depends_on:
    ledger: {condition: service_healthy}
    prefect: {condition: service_healthy}

services:
  ledger:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: signoff
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [ledger:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, signoff]
      interval: 5s
      retries: 20

  prefect:
    build: {context: .., dockerfile: deploy/Dockerfile}
    entrypoint: [prefect, server, start, --host, 0.0.0.0]
    user: signoff
    init: true
    restart: unless-stopped
    environment:
      no_proxy: 127.0.0.1
      PREFECT_SERVER_API_AUTH_STRING: ${PREFECT_API_AUTH_STRING}
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_UI_STATIC_DIRECTORY: /home/signoff/.prefect/ui
    ports: ["127.0.0.1:4200:4200"]
    volumes: [prefect:/home/signoff/.prefect]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 5s
      retries: 30

  register:
    <<: *signoff
    restart: "no"
    command:
      - sh
      - -ec
      - |
        signoff deploy
        prefect work-pool create signoff --type process --overwrite
        prefect --no-prompt deploy --all

  worker:
    <<: *signoff
    command: [prefect, worker, start, --pool, signoff, --limit, "4"]
    deploy: {replicas: 2}
    depends_on:
      register: {condition: service_completed_successfully}

  # Telegram lets only one process poll for a bot. With no token there are no replicas.
  bot:
    <<: *signoff
    command: [signoff, bot]
    deploy: {replicas: "0${TELEGRAM_BOT_TOKEN:+1}"}

volumes:
  ledger:
  prefect:
