# podman build -t spoor . && podman run -p 127.0.0.1:7767:7767 -v spoor:/var/lib/spoor spoor
FROM debian:12 AS build
# Debian 12 has neither GCC 16 nor Node.js 26; ./bootstrap installs conda-forge's builds with micromamba.
COPY --from=docker.io/mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
COPY . /src
WORKDIR /src
RUN ./bootstrap package

FROM debian:12-slim
COPY --from=build /src/build/package/spoor_*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/spoor_*.deb \
    && rm -r /tmp/spoor_*.deb /var/lib/apt/lists/* \
    && useradd --system --create-home --home-dir /var/lib/spoor spoor
USER spoor
ENV SPOOR_STATE=/var/lib/spoor
VOLUME /var/lib/spoor
EXPOSE 7767
ENTRYPOINT ["spoord", "--listen", "0.0.0.0:7767", "--listen-anywhere"]
