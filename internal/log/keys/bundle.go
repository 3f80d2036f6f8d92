package keys

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"audit-logger/internal/log/record"
)

// bundleDomain keeps a bundle's signature from passing for a record's.
const bundleDomain = "audit-logger bundle v1\n"

// Bundle is a signer's statement of which keys are a fleet's. docs/reference/timestamps.md defines its file.
type Bundle struct {
	Version  int64        `json:"version"`
	Expires  time.Time    `json:"expires"`
	Gateways []Gateway    `json:"gateways"`
	Revoked  []Revocation `json:"revoked"`

	// Signer is the fingerprint of the key that signed the file from which it was read.
	Signer string `json:"-"`
}

// Gateway is the key that a gateway's log starts with. A gateway that lost its key is listed again, with the next.
type Gateway struct {
	Name      string `json:"name"`
	Owner     string `json:"owner,omitempty"`
	Key       string `json:"key"`        // the fingerprint, for people
	PublicKey string `json:"public_key"` // the raw key, in hex
}

// Public returns the gateway's key. That of a malformed one has the wrong size.
func (g Gateway) Public() Public {
	key, _ := hex.DecodeString(g.PublicKey)
	return Public{Key: key, Name: g.Name, Owner: g.Owner}
}

// Revocation says that a key signs no record from a "seq" on.
type Revocation struct {
	Key     string `json:"key"`
	FromSeq int64  `json:"from_seq"`
}

// NewBundle lists the keys in files. Each revocation is FINGERPRINT:SEQ. Version 0 stands for the Unix time.
func NewBundle(files, revocations []string, version int64, now time.Time, life time.Duration) (*Bundle, error) {
	if version < 0 {
		return nil, errors.New("a bundle's version is a number above zero")
	}
	gateways, err := readGateways(files)
	if err != nil {
		return nil, err
	}
	b := &Bundle{
		Version:  cmp.Or(version, now.Unix()),
		Expires:  now.Add(life).UTC().Truncate(time.Second),
		Gateways: gateways,
		Revoked:  []Revocation{},
	}
	for _, text := range revocations {
		r, err := parseRevocation(text)
		if err != nil {
			return nil, err
		}
		b.Revoked = append(b.Revoked, r)
	}
	return b, nil
}

func parseRevocation(text string) (Revocation, error) {
	key, from, _ := strings.Cut(strings.ToLower(text), ":")
	seq, err := strconv.ParseInt(from, 10, 64)
	if err != nil || seq < 1 || !IsFingerprint(key) {
		return Revocation{}, fmt.Errorf("%q is not FINGERPRINT:SEQ: give the key's 32 hex digits, "+
			"and the first record that it may not sign", text)
	}
	return Revocation{key, seq}, nil
}

// readGateways reads public key files. A key without a name of its own gets its file's.
func readGateways(paths []string) (all []Gateway, err error) {
	for _, path := range paths {
		publics, err := ReadPublic(path)
		if err != nil {
			return nil, err
		}
		for _, public := range publics {
			g := Gateway{public.Name, public.Owner, public.Fingerprint(), hex.EncodeToString(public.Key)}
			if g.Name == "" {
				g.Name = strings.TrimSuffix(filepath.Base(path), ".pub")
			}
			if slices.ContainsFunc(all, func(other Gateway) bool { return other.Key == g.Key }) {
				return nil, fmt.Errorf("%s: the key %s is given twice", path, g.Key)
			}
			// Keys of one name may continue each other's log, which must not come about by chance.
			if public.Name == "" && slices.ContainsFunc(all, func(other Gateway) bool { return other.Name == g.Name }) {
				return nil, fmt.Errorf("%s: another key is named %q too: put a line `Name: …` at the top of the file",
					path, g.Name)
			}
			all = append(all, g)
		}
	}
	return all, nil
}

// bundleSeal is the second line of a bundle's file.
type bundleSeal struct {
	Signer string `json:"signer"`
	Sig    string `json:"sig"`
}

// SignedBundle is a bundle's file: a line with the statement, and a line with its signature.
type SignedBundle []byte

// Sign returns the bundle's file.
func (b *Bundle) Sign(key *Key) (SignedBundle, error) {
	statement, err := record.Marshal(b)
	if err != nil {
		return nil, err
	}
	sig := record.Sign(key.Private, append([]byte(bundleDomain), statement...))
	seal, err := record.Marshal(bundleSeal{key.Fingerprint, hex.EncodeToString(sig)})
	file := fmt.Appendf(nil, "%s\n%s\n", statement, seal)
	if len(file) > maxKeyFile/2 { // so that it can still be read after it was saved as UTF-16
		return nil, fmt.Errorf("the bundle has %d bytes, over the limit of %d: split the fleet", len(file), maxKeyFile/2)
	}
	return file, err
}

// ReadBundle reads a bundle's file, and checks nothing. Bundles are mailed and
// pasted, so what surrounds each line is forgiven.
func ReadBundle(path string) (SignedBundle, error) {
	text, err := readText(path)
	if err == nil && len(text) == 0 {
		return nil, fmt.Errorf("%s is empty", path)
	}
	return text, err
}

// Open returns the bundle, if one of the signers signed it and it has not expired.
func (file SignedBundle) Open(signers []Public, now time.Time) (*Bundle, error) {
	statement, rest, _ := bytes.Cut(bytes.TrimSpace(file), []byte{'\n'})
	var seal bundleSeal
	if json.Unmarshal(rest, &seal) != nil || !IsFingerprint(seal.Signer) {
		return nil, errors.New("the file is not a bundle as `audit-logger keys bundle` wrote it: " +
			"one that a JSON tool has re-encoded does not verify")
	}
	i := slices.IndexFunc(signers, func(p Public) bool { return p.Fingerprint() == seal.Signer })
	if i < 0 {
		return nil, fmt.Errorf("the bundle names key %s as its signer, which you did not give with --key", seal.Signer)
	}
	sig, err := hex.DecodeString(seal.Sig)
	if err != nil || !ed25519.Verify(signers[i].Key, append([]byte(bundleDomain), statement...), sig) {
		return nil, errors.New("the bundle was altered after it was signed")
	}
	b := &Bundle{Signer: seal.Signer}
	malformed := func(g Gateway) bool { return len(g.Public().Key) != ed25519.PublicKeySize }
	if json.Unmarshal(statement, b) != nil || slices.ContainsFunc(b.Gateways, malformed) {
		return nil, errors.New("the bundle is signed, but malformed")
	}
	if !now.Before(b.Expires) {
		return nil, fmt.Errorf("version %d of the bundle expired at %s: get a newer one from its signer",
			b.Version, b.Expires.Format(time.RFC3339))
	}
	return b, nil
}
