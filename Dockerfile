# docker build -t dory .
# docker run -e DORY_ROOT_PASSWORD=... -p 9030:9030 -p 8030:8030 -v dory:/var/lib/dory dory

FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /source
COPY scripts/require scripts/
RUN scripts/require build package
COPY . .
RUN make package

FROM debian:12-slim
COPY --from=build /source/build/dory_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/dory_*.deb ca-certificates \
    && rm -rf /tmp/dory_*.deb /var/lib/apt/lists/*
COPY packaging/docker-entrypoint /usr/local/bin/
USER dory
WORKDIR /var/lib/dory
VOLUME /var/lib/dory
EXPOSE 9030 8030
ENTRYPOINT ["docker-entrypoint"]
