#!/bin/sh
# Builds the binary as it is released, for this machine or for $GOOS and $GOARCH.
#
#   scripts/build.sh VERSION OUTPUT
set -euf

version=$1 output=$2
set --

# Inlining in these packages adds a megabyte, and no speed that the benchmark can see.
for package in \
	crypto/ecdh crypto/ecdsa crypto/elliptic crypto/hpke crypto/rsa crypto/sha3 crypto/tls crypto/x509/... \
	crypto/internal/fips140/ecdsa crypto/internal/fips140/nistec crypto/internal/fips140/rsa \
	encoding/asn1 encoding/json fmt math/big mime/... net/... os/... regexp/syntax text/... vendor/... \
	filippo.io/... github.com/digitorus/... github.com/spf13/... go.yaml.in/... \
	./internal/action/describe ./internal/capture/history ./internal/cli ./internal/config ./internal/host/... \
	./internal/judge/policy ./internal/judge/rules ./internal/log/verify ./internal/manage/... \
	./internal/view/chat ./internal/view/report ./internal/view/summary ./internal/view/trace \
	./internal/view/transcript ./internal/view/ui; do
	set -- "$@" "-gcflags=$package=-l"
done

# HTTP/2 would add half a megabyte, and neither the dashboard nor OTLP needs it.
# Functions start at multiples of 16 bytes, as they do on arm64, and not of 32: that saves 0.15 MB.
CGO_ENABLED=0 exec go build "$@" -trimpath -buildvcs=false -tags nethttpomithttp2 \
	-ldflags "-s -w -funcalign=16 -X audit-logger/internal/cli.Version=$version" -o "$output" ./cmd/audit-logger
