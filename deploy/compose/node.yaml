# What every node has. compose.yaml and cluster.yaml add its port and volumes.
services:
  node:
    build: ../..
    restart: unless-stopped
    # Any other HITSTREAM_* setting can go in the same file as the key.
    env_file:
      - path: .env
        required: false
    environment:
      HITSTREAM_API_KEY: ${HITSTREAM_API_KEY:?put a long random key in deploy/compose/.env}
    # Longer than the drain timeout.
    stop_grace_period: 40s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    logging:
      driver: local
