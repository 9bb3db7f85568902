# From the repository's root:  docker build -f demo/Dockerfile -t oyako-demo .
FROM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go run ./demo pack -o /oyako-demo

FROM scratch
# The roots are for a rediss:// URL.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /oyako-demo /oyako-demo
USER 65532:65532
EXPOSE 8080/tcp 4433/udp 7777/udp
ENTRYPOINT ["/oyako-demo", "-addr=:8080", "-webtransport=4433", "-udp=7777", "-open=false", "-inspect=false"]
