# Three nodes and one NATS server on one machine: docker compose -f cluster.yaml up -d
name: hitstream-cluster

x-node: &node
  extends: { file: node.yaml, service: node }
  environment:
    HITSTREAM_NATS: nats://nats:4222
    HITSTREAM_NATS_TOKEN: ${HITSTREAM_NATS_TOKEN:?put a long random token in deploy/compose/.env}
  depends_on:
    nats: { condition: service_healthy }

services:
  node-1:
    <<: *node
    ports: ['${PUBLISH_ADDRESS:-127.0.0.1}:8081:8080']
    volumes: ['data-1:/var/lib/hitstream', 'spool:/var/spool/hitstream']
  node-2:
    <<: *node
    ports: ['${PUBLISH_ADDRESS:-127.0.0.1}:8082:8080']
    volumes: ['data-2:/var/lib/hitstream', 'spool:/var/spool/hitstream']
  node-3:
    <<: *node
    ports: ['${PUBLISH_ADDRESS:-127.0.0.1}:8083:8080']
    volumes: ['data-3:/var/lib/hitstream', 'spool:/var/spool/hitstream']

  nats:
    image: nats:2.15-alpine
    command: [nats-server, --config, /etc/nats/nats.conf]
    restart: unless-stopped
    environment:
      # NATS reads the value as configuration, so it needs quotes of its own.
      TOKEN: '"${HITSTREAM_NATS_TOKEN:?put a long random token in deploy/compose/.env}"'
    volumes: ['./nats.conf:/etc/nats/nats.conf:ro', 'nats:/data']
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8222/healthz']
      interval: 5s
      start_period: 1m
    read_only: true
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    logging:
      driver: local

volumes:
  data-1:
  data-2:
  data-3:
  # Spool files are private to their process, so nodes can share the folder.
  spool:
  nats:
