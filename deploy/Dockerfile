FROM golang:1.26 AS build
WORKDIR /src
ENV CGO_ENABLED=0 GOWORK=off
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /newslett ./cmd/newslett

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /newslett /usr/local/bin/newslett
COPY LICENSE THIRD-PARTY-NOTICES.txt /usr/share/doc/newslett/
USER 65532:65532
ENTRYPOINT ["newslett"]
CMD ["serve"]
