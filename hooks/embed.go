// Package hooks carries the hook and plugin inside the binary, so that install needs no checkout.
package hooks

import "embed"

// Files holds the folder "audit-logger", which is flat.
//
//go:embed audit-logger
var Files embed.FS
