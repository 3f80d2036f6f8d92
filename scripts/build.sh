#!/bin/sh
# Builds the binary as it is released, for this machine or for $GOOS and $GOARCH.
#
#   scripts/build.sh VERSION OUTPUT
set -euf

version=$1 output=$2

# The name of a generic function spells out its types. Past this length a hash stands for them.
names=-d=maxshapelen=64
set -- "-gcflags=all=$names"

# Inlining in these packages adds a megabyte, and no speed that the benchmark can see.
for package in \
	crypto/ecdh crypto/ecdsa crypto/elliptic crypto/hpke crypto/rsa crypto/sha3 crypto/tls crypto/x509/... \
	crypto/internal/fips140/ecdsa crypto/internal/fips140/nistec crypto/internal/fips140/rsa \
	crypto/internal/fips140/aes crypto/internal/fips140/ecdh crypto/internal/fips140/sha3 context encoding/pem \
	encoding/asn1 encoding/json fmt math/big mime/... net/... os/... regexp/syntax text/... vendor/... \
	compress/... crypto/internal/fips140/bigmod crypto/internal/fips140/mlkem internal/poll reflect syscall \
	github.com/goccy/go-json/internal/encoder/vm_... golang.org/x/crypto/... \
	filippo.io/... github.com/digitorus/... github.com/spf13/... go.yaml.in/... \
	github.com/itchyny/timefmt-go github.com/youmark/... golang.org/x/text/... gopkg.in/... \
	encoding/csv flag log testing github.com/rogpeppe/... github.com/klauspost/compress/zstd ./internal/action/code \
	./internal/action/describe ./internal/capture/history ./internal/cli ./internal/config ./internal/host/... \
	./internal/judge/policy ./internal/judge/rules ./internal/log/verify ./internal/manage/... \
	./internal/capture/recorder ./internal/log/disk ./internal/log/keys ./internal/log/memory ./internal/view/agenttool \
	./internal/view/chat ./internal/view/report ./internal/view/summary ./internal/view/trace \
	./internal/view/transcript ./internal/view/ui; do
	set -- "$@" "-gcflags=$package=$names -l"
done

# HTTP/2 would add half a megabyte, and neither the dashboard nor OTLP needs it.
# Functions start at multiples of 4 bytes, and not of 32 or 16: that saves up to 0.25 MB.
CGO_ENABLED=0 exec go build "$@" -trimpath -buildvcs=false -tags nethttpomithttp2 \
	-ldflags "-s -w -funcalign=4 -X audit-logger/internal/cli.Version=$version" -o "$output" ./cmd/audit-logger
