# Start this with ./start.sh, which first checks that Docker is new enough to
# keep a port that is published on loopback off the LAN.
name: newslett

x-service: &service
  build:
    context: .
    dockerfile: deploy/Dockerfile
  scale: ${NEWSLETT_REPLICAS:-1}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  depends_on:
    mongo: { condition: service_healthy }
  healthcheck:
    test: [CMD, newslett, status]
    interval: 10s
    start_period: 2m
    start_interval: 1s

# A setting with no value is passed on from your environment, if it is set there.
x-settings: &settings
  NEWSLETT_PRIVATE_NETWORK: "true"
  NEWSLETT_BEHIND_NGINX: "true"
  NEWSLETT_PROXY_PROTOCOL: "true"
  NEWSLETT_MONGO_URI: ${NEWSLETT_MONGO_URI:-mongodb://mongo:27017/?directConnection=true}
  NEWSLETT_LOCAL_URL: http://${NEWSLETT_LISTEN:-127.0.0.1:3003}
  NEWSLETT_MONGO_DB:
  NEWSLETT_PUBLIC_URL:
  NEWSLETT_ALLOW_NETWORKS:
  NEWSLETT_ALLOW_ORIGINS:
  NEWSLETT_TRUSTED_PROXIES:
  NEWSLETT_TLS_CERT:
  NEWSLETT_TLS_KEY:
  NEWSLETT_SESSION_IDLE:
  NEWSLETT_MAX_REQUEST_RATE:
  NEWSLETT_MAX_CLIENT_CONNECTIONS:
  NEWSLETT_MAX_MEMBER_CHANNELS:
  NEWSLETT_MAX_MEMBER_STREAMS:
  NEWSLETT_MAX_MEMBER_FEEDS:
  NEWSLETT_MAX_MEMBER_IMPORTED:
  NEWSLETT_MAX_MEMBER_DEVICES:
  NEWSLETT_MAX_MEMBER_TOKENS:
  NEWSLETT_LOG_LEVEL:
  NEWSLETT_LOG_FORMAT:
  NEWSLETT_MAX_BODY_BYTES:
  NEWSLETT_POLL_CRON:
  NEWSLETT_FETCH_TIMEOUT:
  NEWSLETT_MAX_FEED_BYTES:
  NEWSLETT_MAX_PAGE_BYTES:
  NEWSLETT_MAX_FETCHES:
  NEWSLETT_MAX_HOST_FETCHES:
  NEWSLETT_SEGMENT_ARTICLES:
  NEWSLETT_RETENTION_DAYS:
  NEWSLETT_MAX_QUERY_BYTES:
  NEWSLETT_MAX_QUERY_TERMS:
  NEWSLETT_MAX_QUERY_DEPTH:
  NEWSLETT_MAX_SOCKET_QUERIES:
  NEWSLETT_INDEX_MEMORY_MB:
  NEWSLETT_MAX_MESSAGE_BYTES:
  NEWSLETT_MESSAGE_RETENTION:
  NEWSLETT_MAX_SOCKET_CHANNELS:
  NEWSLETT_MAX_DEVICE_SERVICES:
  NEWSLETT_SMTP_URL:
  NEWSLETT_MAIL_FROM:
  NEWSLETT_ALERT_PACE:
  NEWSLETT_MAX_MEMBER_ALERTS:
  NEWSLETT_MAX_FRIENDS:
  NEWSLETT_MAX_MEMBER_LIKES:
  NEWSLETT_MAX_MEMBER_POSTS:
  NEWSLETT_MAX_POST_COMMENTS:
  NEWSLETT_MAX_TEXT_BYTES:
  NEWSLETT_MAX_PICTURE_BYTES:
  NEWSLETT_MAX_PICTURE_PIXELS:
  NEWSLETT_MAX_MEMBER_CHATS:
  NEWSLETT_MAX_CHAT_MEMBERS:
  NEWSLETT_MAX_CHAT_MESSAGES:
  NEWSLETT_RECOMMEND_EVERY:
  NEWSLETT_RECOMMEND_ARTICLES:
  HTTP_PROXY:
  HTTPS_PROXY:
  NO_PROXY:

services:
  # The first service to connect makes this a replica set of one.
  mongo:
    image: mongo:7.0
    command: [mongod, --replSet, rs0, --bind_ip, 0.0.0.0, --port, "27017", --dbpath, /data/db, --wiredTigerCacheSizeGB, "0.25", --wiredTigerJournalCompressor, none, --quiet]
    restart: unless-stopped
    stop_grace_period: 1m
    volumes: [data:/data/db]
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/27017"]
      interval: 10s
      start_period: 5m
      start_interval: 1s

  # start.sh sets READER_OFF, PUBSUB_OFF or PUBLISH_OFF for a port that is turned off.
  feed-consumer:
    <<: *service
    command: [serve, feed-consumer]
    environment:
      <<: *settings
      NEWSLETT_LISTEN: 0.0.0.0:3001
      NEWSLETT_READER_LISTEN: ${READER_OFF:-0.0.0.0:1215}

  content-inquiry:
    <<: *service
    command: [serve, content-inquiry]
    environment:
      <<: *settings
      NEWSLETT_LISTEN: 0.0.0.0:3002

  notifier:
    <<: *service
    command: [serve, notifier]
    environment:
      <<: *settings
      NEWSLETT_LISTEN: 0.0.0.0:3004
      NEWSLETT_PUBSUB_LISTEN: ${PUBSUB_OFF:-0.0.0.0:9000}
      NEWSLETT_PUBLISH_LISTEN: ${PUBLISH_OFF:-0.0.0.0:9080}

  community:
    <<: *service
    command: [serve, community]
    environment:
      <<: *settings
      NEWSLETT_LISTEN: 0.0.0.0:3005

  web:
    <<: *service
    command: [serve, web]
    environment:
      <<: *settings
      NEWSLETT_LISTEN: 0.0.0.0:3006
      NEWSLETT_API_URL: http://nginx:3003

  nginx:
    image: nginx:1.28-alpine
    command: [nginx, -e, stderr, -p, /tmp, -c, /etc/newslett/compose.conf]
    user: "101:101"
    restart: unless-stopped
    cap_drop: [ALL]
    ulimits: { nofile: 65536 }
    volumes: ["./nginx:/etc/newslett:ro"]
    ports:
      - ${NEWSLETT_LISTEN:-127.0.0.1:3003}:3003
      - ${NEWSLETT_READER_LISTEN:-127.0.0.1:1215}:1215
      - ${NEWSLETT_PUBSUB_LISTEN:-127.0.0.1:9000}:9000
      - ${NEWSLETT_PUBLISH_LISTEN:-127.0.0.1:9080}:9080
    depends_on:
      feed-consumer: { condition: service_healthy }
      content-inquiry: { condition: service_healthy }
      community: { condition: service_healthy }
      notifier: { condition: service_healthy }
      web: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3003/status"]
      interval: 10s
      start_period: 1m
      start_interval: 1s

volumes:
  data:
