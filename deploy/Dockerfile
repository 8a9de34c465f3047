# From the top of the repository: docker build -f deploy/Dockerfile -t tiffin .
FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src
COPY . .
ARG TARGETOS TARGETARCH
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /out/tiffin ./cmd/tiffin && mkdir /out/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/tiffin /tiffin
COPY --from=build --chown=65532:65532 /out/data /data
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
# SQLite needs a folder for temporary files, and the image has no other.
ENV TIFFIN_DATA=/data TMPDIR=/data TIFFIN_MQTT=:1883 TIFFIN_HTTP=:8080
EXPOSE 1883 8080
ENTRYPOINT ["/tiffin"]
CMD ["serve"]
