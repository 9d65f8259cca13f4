# One node, on the CPU. For a GPU: docker compose -f compose.yaml -f gpu.yaml up -d
name: hitstream

services:
  hitstream:
    extends: { file: node.yaml, service: node }
    ports: ['${PUBLISH_ADDRESS:-127.0.0.1}:8080:8080']
    volumes:
      - data:/var/lib/hitstream
      - spool:/var/spool/hitstream

volumes:
  data:
  spool:
