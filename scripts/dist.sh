#!/bin/sh
# Builds the release archives, the npm packages and their checksums in dist/.
#
#   VERSION=1.2.0 scripts/dist.sh
#   VERSION=1.2.0 TARGETS="linux/amd64 darwin/arm64" DIST=/tmp/out scripts/dist.sh
set -eu

cd "$(dirname "$0")/.."
exec go run ./scripts/dist \
	-version "${VERSION:?set VERSION, or run make dist}" \
	-targets "${TARGETS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64}" \
	-out "${DIST:-dist}"
