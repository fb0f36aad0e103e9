x-locked-down: &locked-down
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]

x-runs-bots: &runs-bots
  <<: *locked-down
  security_opt:
    - no-new-privileges
    # Docker's default profiles forbid the namespaces and mounts that bubblewrap is made of.
    # Each bot runs under a seccomp filter of the arena's own.
    - seccomp=unconfined
    - apparmor=unconfined
  # A backstop for what the kernel holds on the bots' behalf, which no sandbox counts.
  mem_limit: ${ARENA_MEMORY:-8g}
  # Above 16 GB, raise this by 256 for each GB: there are more lanes, and each may start 64.
  pids_limit: 4096

# Never give these `ports`. Whoever reaches one of Dask's can run code, and read the contest's keys.
x-dask: &dask
  profiles: [cluster]
  image: bandit-arena
  pull_policy: never
  entrypoint: [tini, --, dask]
  networks: [cluster]
  volumes: [/tmp]
  healthcheck:
    disable: true

services:
  arena:
    <<: *runs-bots
    build: .
    image: bandit-arena
    # To host a contest of your own, put its file and tables in ./contest, enable that volume, and
    # write /contest/contest.toml after `serve`.
    command: >-
      serve --store /data --listen 0.0.0.0:50051 --web 0.0.0.0:8080
      ${ARENA_CLUSTER:+--cluster ${ARENA_CLUSTER}}
    volumes:
      # - ./contest:/contest:ro
      - store:/data
      # Baselines are spooled here, and can be too large for memory.
      - /tmp
    networks: [default, cluster]
    ports:
      # Tokens cross these ports, so turn on TLS before you set ARENA_BIND=0.0.0.0.
      # Docker publishes them whatever ufw allows.
      - "${ARENA_BIND:-127.0.0.1}:50051:50051"
      - "${ARENA_BIND:-127.0.0.1}:8080:8080"
    stop_grace_period: 30s

  # ARENA_CLUSTER=tcp://scheduler:8786 docker compose --profile cluster up --build --detach
  scheduler:
    <<: [*dask, *locked-down]
    command: scheduler --host scheduler --port 8786 --no-dashboard --dashboard-address 127.0.0.1:0

  # A worker exits when it loses its scheduler, and is then restarted.
  worker:
    <<: [*dask, *runs-bots]
    command: >-
      worker tcp://scheduler:8786 --nthreads ${ARENA_THREADS:-1}
      --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0
    deploy:
      replicas: ${ARENA_WORKERS:-2}

networks:
  cluster:
    internal: true

volumes:
  store:
