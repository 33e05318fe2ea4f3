FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked && cp target/release/plancause /plancause

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home plancause
COPY --from=build /plancause /usr/local/bin/plancause
USER 10001
ENV PLANCAUSE_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --start-period=30s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["plancause"]
CMD ["serve"]
