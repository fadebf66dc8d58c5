# docker compose -f packaging/compose.yaml up -d
# A client's command is then: docker exec -i memwell memwell-shim --project NAME
name: memwell

services:
  memwell:
    build:
      context: ..
      dockerfile: packaging/Dockerfile
    container_name: memwell
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      HF_HOME: /data/downloads # the user's own cache folder is read-only
    volumes:
      - data:/data

volumes:
  data:
