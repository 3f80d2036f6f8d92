// Package precompute builds Ed25519's tables on a second core while the other
// packages load. They take 0.6 ms, a fifth of what `hook` needs for one event.
//
// It imports little, because Go loads a package as soon as its imports are ready.
package precompute

import (
	"crypto/ed25519"
	"os"
	"slices"
)

func init() {
	if slices.Contains(os.Args, "hook") {
		go ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	}
}
