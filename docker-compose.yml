# docs/deploying.md says what goes into .env. No secret has a default.
name: firstfault

x-firstfault: &firstfault
  build: .
  restart: unless-stopped
  init: true
  env_file: [{path: .env, required: false}]
  environment:
    DATABASE_URL: postgres://firstfault:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/firstfault
    REDIS_URL: redis://redis
    FIRSTFAULT_SECRET_KEY: ${FIRSTFAULT_SECRET_KEY:?Set FIRSTFAULT_SECRET_KEY in .env}
    FIRSTFAULT_URL: ${FIRSTFAULT_URL:-http://localhost:8000}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-timing: &timing
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 60s
  start_interval: 2s

services:
  web:
    <<: *firstfault
    command: [firstfault, serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["${FIRSTFAULT_LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *timing
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *firstfault
    command: [firstfault, worker]
    healthcheck:
      <<: *timing
      test: [CMD, firstfault, worker, --check]

  beat:
    <<: *firstfault
    command: [firstfault, beat]
    healthcheck:
      <<: *timing
      test: [CMD, firstfault, beat, --check]

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: firstfault
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *timing
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, firstfault]

  redis:
    image: redis:7
    restart: unless-stopped
    volumes: ["redis:/data"]
    healthcheck:
      <<: *timing
      test: [CMD, redis-cli, ping]

volumes:
  postgres:
  redis:
