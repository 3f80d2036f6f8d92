// Package scripts holds the one script that the binary hands out.
package scripts

import _ "embed"

// Verifier is verify.mjs, the standalone verifier that goes into every export.
//
//go:embed verify.mjs
var Verifier string
