FROM golang:1.26 AS build
ARG PACKAGES=./services/...
WORKDIR /src
COPY . .
# A first build is quicker because the compiler gets more memory, and writes no debugging information for the linker to drop.
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    GOGC=200 CGO_ENABLED=0 go build -tags timetzdata -trimpath -buildvcs=false -gcflags=all=-dwarf=false -ldflags='-s -w' -o /out/ ${PACKAGES}

# The binary needs only the root certificates, so there is no base image to keep up to date.
FROM scratch
ARG SERVICE
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
USER 65532:65532
COPY --from=build /out/${SERVICE} /service
ENV HTTP_ADDR=0.0.0.0:8080 ADMIN_ADDR=0.0.0.0:9080
HEALTHCHECK --interval=3s --timeout=6s --start-period=60s CMD ["/service", "healthcheck"]
ENTRYPOINT ["/service"]
