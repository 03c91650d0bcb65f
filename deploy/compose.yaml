# A ClickHouse server, a Dask scheduler with workers, and hubbub. Only hubbub's port is published, on loopback.
name: hubbub

x-hubbub: &hubbub
  image: hubbub
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped

x-passwords: &passwords
  CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?choose a password}
  CLICKHOUSE_SQL_PASSWORD: ${CLICKHOUSE_SQL_PASSWORD:?choose a password}

services:
  clickhouse:
    image: clickhouse/clickhouse-server:26.12
    restart: unless-stopped
    environment:
      <<: *passwords
      CLICKHOUSE_USER: hubbub
    ulimits: { nofile: 262144 }
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./clickhouse-config.xml:/etc/clickhouse-server/config.d/hubbub.xml:ro
      - ./clickhouse-users.xml:/etc/clickhouse-server/users.d/hubbub-sql.xml:ro

  scheduler:
    <<: *hubbub
    command: dask scheduler --no-dashboard
    healthcheck: { disable: true }

  worker:
    <<: *hubbub
    command: dask worker tcp://scheduler:8786 --nthreads 1 --no-dashboard
    healthcheck: { disable: true }
    deploy: { replicas: 2 }

  serve:
    <<: *hubbub
    depends_on: [clickhouse, scheduler]
    environment: *passwords
    ports: ["127.0.0.1:8470:8470"]
    volumes:
      - workspace:/workspace
      - ./hubbub.toml:/workspace/hubbub.toml:ro

volumes:
  clickhouse:
  workspace:
