# cp .env.example .env, fill it in, then: docker compose up --build --wait
# docs/deployment.md has the rest.
name: emoglot

x-servers: &servers
  EMOGLOT_DATABASE_URL: postgresql://emoglot:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/emoglot
  EMOGLOT_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0

# For the parts that download models. With no value here, a variable is passed on only if it is set.
x-hub: &hub
  HF_TOKEN:
  HF_ENDPOINT:

x-health: &health
  interval: 30s
  timeout: 20s
  start_period: 60s
  start_interval: 3s

x-part: &part
  build: {context: ., dockerfile: api/Dockerfile}
  environment: {<<: [*servers, *hub]}
  init: true
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-cpu-worker: &cpu-worker
  <<: *part
  build: {context: ., dockerfile: workers/Dockerfile}
  profiles: [cpu]
  volumes: ["models:/cache"]
  # Time to finish its shards. With a translator, one takes about a minute.
  stop_grace_period: 3m

x-gpu-worker: &gpu-worker
  <<: *cpu-worker
  build: {context: ., dockerfile: workers/Dockerfile, args: {TORCH: cu130}}
  profiles: [gpu]

services:
  postgres:
    image: postgres:18
    # The details of an error, and its statement, can quote a post.
    command: >-
      postgres -c shared_buffers=1GB -c max_wal_size=8GB -c max_connections=300
      -c log_error_verbosity=terse -c log_min_error_statement=panic
    environment:
      POSTGRES_USER: emoglot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql"]
    shm_size: 256mb
    stop_grace_period: 2m
    restart: unless-stopped
    healthcheck: {<<: *health, test: [CMD, pg_isready, -h, 127.0.0.1, -U, emoglot]}

  redis:
    image: redis:8
    # Redis holds nothing that Postgres cannot send again, so it keeps no file.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    restart: unless-stopped
    healthcheck: {<<: *health, test: [CMD-SHELL, redis-cli ping | grep -q PONG]}

  migrate:
    <<: *part
    command: [emoglot, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *part
    command: [emoglot, api, --host, 0.0.0.0, --port, "8000"]
    environment: {<<: [*servers, *hub], EMOGLOT_SCHEDULE_FOLDER: /folders}
    volumes: ["${SCHEDULE_FOLDER:-folders}:/folders:ro"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/healthz').raise_for_status()"]

  flower:
    <<: *part
    command: [emoglot, flower, --host, 0.0.0.0, --port, "5555"]
    environment:
      <<: *servers
      EMOGLOT_FLOWER_PASSWORD: ${FLOWER_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:5555:5555"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:5555/healthcheck').raise_for_status()"]

  dispatcher:
    <<: *part
    command: [emoglot, dispatcher]
    healthcheck: {<<: *health, test: [CMD, emoglot, health, dispatcher]}

  beat:
    <<: *part
    command: [emoglot, beat]
    healthcheck: {<<: *health, test: [CMD, emoglot, health, beat]}

  courier:
    <<: *part
    command: [emoglot, courier]
    environment: {<<: *servers, EMOGLOT_SCHEDULE_FOLDER: /folders}
    volumes: ["${SCHEDULE_FOLDER:-folders}:/folders"]
    healthcheck: {<<: *health, test: [CMD, emoglot, health, courier]}

  translate:
    <<: *cpu-worker
    command: [emoglot, worker, translate, --device, cpu]
    healthcheck: &translate-health {<<: *health, test: [CMD, emoglot, health, translate]}

  embed:
    <<: *cpu-worker
    command: [emoglot, worker, embed, --device, cpu]
    healthcheck: &embed-health {<<: *health, test: [CMD, emoglot, health, embed]}

  classify:
    <<: *cpu-worker
    command: [emoglot, worker, classify, --device, cpu]
    healthcheck: &classify-health {<<: *health, test: [CMD, emoglot, health, classify]}

  # Each container sees only its own device, which it knows as cuda:0.
  translate-gpu:
    <<: *gpu-worker
    command: [emoglot, worker, translate, --device, "cuda:0"]
    healthcheck: *translate-health
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, capabilities: [gpu], device_ids: ["${TRANSLATE_GPU:-0}"]}]

  embed-gpu:
    <<: *gpu-worker
    command: [emoglot, worker, embed, --device, "cuda:0"]
    healthcheck: *embed-health
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, capabilities: [gpu], device_ids: ["${EMBED_GPU:-0}"]}]

  classify-gpu:
    <<: *gpu-worker
    command: [emoglot, worker, classify, --device, "cuda:0"]
    healthcheck: *classify-health
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, capabilities: [gpu], device_ids: ["${CLASSIFY_GPU:-0}"]}]

volumes:
  postgres:
  models:
  folders:
