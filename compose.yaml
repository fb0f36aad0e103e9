services:
  arena:
    build: .
    image: bandit-arena
    # To host a contest of your own, put its file and tables in ./contest and enable these:
    # command: serve /contest/contest.toml --store /data --listen 0.0.0.0:50051 --web 0.0.0.0:8080
    volumes:
      # - ./contest:/contest:ro
      - store:/data
      # Baselines are spooled here, and can be too large for memory.
      - /tmp
    ports:
      # Tokens cross these ports, so turn on TLS before you set ARENA_BIND=0.0.0.0.
      # Docker publishes them whatever ufw allows.
      - "${ARENA_BIND:-127.0.0.1}:50051:50051"
      - "${ARENA_BIND:-127.0.0.1}:8080:8080"
    restart: unless-stopped
    stop_grace_period: 30s
    read_only: true
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges
      # Docker's default profiles forbid the namespaces and mounts that bubblewrap is made of.
      # Each bot runs under a seccomp filter of the arena's own.
      - seccomp=unconfined
      - apparmor=unconfined
    # A backstop for what the kernel holds on the bots' behalf, which no sandbox counts.
    mem_limit: ${ARENA_MEMORY:-8g}
    pids_limit: 4096

volumes:
  store:
