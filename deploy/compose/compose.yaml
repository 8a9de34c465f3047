# A whole cluster on one machine. The secrets come from .env, and none has a default: see ../README.md.
name: tiffin

x-s3-credentials: &s3-credentials
  AWS_ACCESS_KEY_ID: tiffin
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?}

x-node: &node
  build: {context: ../.., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  ulimits: {nofile: 262144}
  stop_grace_period: 45s # above --drain-over plus --drain-timeout
  environment:
    <<: *s3-credentials
    TIFFIN_SECRET: ${TIFFIN_SECRET:?}
    TIFFIN_PUBLIC_URL: ${TIFFIN_PUBLIC_URL:-http://127.0.0.1:8080}
    TIFFIN_POSTGRES: postgres://tiffin:${POSTGRES_PASSWORD:?}@postgres/tiffin
    TIFFIN_REDIS: redis://:${REDIS_PASSWORD:?}@redis:6379
    TIFFIN_KAFKA: kafka:9092
    TIFFIN_ARCHIVE: s3://tiffin
    TIFFIN_S3_ENDPOINT: http://s3:8333
    TIFFIN_PROXY_FROM: 172.29.83.2/32 # HAProxy alone
    TIFFIN_METRICS: ":9091" # for Prometheus; HAProxy does not pass it on
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
    kafka: {condition: service_healthy}
    bucket: {condition: service_completed_successfully}

services:
  tiffin-1: *node
  tiffin-2: *node

  haproxy:
    image: haproxy:3.2
    restart: unless-stopped
    ports: ["127.0.0.1:1883:1883", "127.0.0.1:8080:8080"]
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    ulimits: {nofile: 262144}
    stop_signal: SIGTERM # the image's own signal waits for every connection to end
    networks:
      default: {ipv4_address: 172.29.83.2}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tiffin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, tiffin] # by TCP, which is off while the image initialises
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7.4
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"] # the nodes refill it

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/9092"]
      interval: 5s
      start_period: 1m

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Its master, volume and filer ask for no credentials, so they stay inside the container.
    command: server -s3 -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0 -master.peers=none -master.telemetry=false
    environment: *s3-credentials
    volumes: ["s3:/data"]

  bucket:
    image: curlimages/curl:8.16.0
    environment: *s3-credentials
    depends_on: [s3]
    entrypoint:
      - sh
      - -c
      - |
        bucket() { curl -fsS -m 5 --aws-sigv4 aws:amz:us-east-1:s3 -u "$$AWS_ACCESS_KEY_ID:$$AWS_SECRET_ACCESS_KEY" \
          -H x-amz-content-sha256:UNSIGNED-PAYLOAD "$$@" http://s3:8333/tiffin; }
        for _ in $$(seq 60); do bucket --head || bucket -X PUT && exit; sleep 1; done
        exit 1

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../monitoring/alerts.yaml:/etc/monitoring/alerts.yaml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?}
    volumes:
      - ./grafana-datasources.yaml:/etc/grafana/provisioning/datasources/tiffin.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/tiffin.yaml:ro
      - ../monitoring/dashboard.json:/etc/dashboards/tiffin.json:ro

networks:
  default:
    ipam:
      config: [{subnet: 172.29.83.0/24, ip_range: 172.29.83.128/25, gateway: 172.29.83.1}] # HAProxy's address is not in the pool

volumes: {postgres: {}, kafka: {}, s3: {}, prometheus: {}}
