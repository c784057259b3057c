FROM golang:1.26 AS build
ARG PACKAGES=./services/...
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags='-s -w' -o /out/ ${PACKAGES}

FROM gcr.io/distroless/static-debian12:nonroot
ARG SERVICE
COPY --from=build /out/${SERVICE} /service
ENV HTTP_ADDR=0.0.0.0:8080 ADMIN_ADDR=0.0.0.0:9080
HEALTHCHECK --interval=3s --timeout=6s --start-period=60s CMD ["/service", "healthcheck"]
ENTRYPOINT ["/service"]
