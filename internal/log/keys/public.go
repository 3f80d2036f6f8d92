package keys

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"strings"

	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// Public is a public key, with the unsigned notes that stand above it in its file.
type Public struct {
	Key                  ed25519.PublicKey
	Name, Owner, Created string
	// First says that the folder was empty when the key was made, so that its log must start with it.
	First bool
}

// Fingerprint returns the name that records give the key.
func (p Public) Fingerprint() string { return record.Fingerprint(p.Key) }

// Encode returns the key's file. RFC 7468 allows text before the PEM block.
func (p Public) Encode() []byte {
	var b []byte
	for _, note := range [][2]string{{"Name", p.Name}, {"Owner", p.Owner}, {"Created", p.Created}} {
		if note[1] != "" {
			b = fmt.Appendf(b, "%s: %s\n", note[0], plain.Line(note[1]))
		}
	}
	if p.First {
		b = append(b, "First: yes\n"...)
	}
	der, _ := x509.MarshalPKIXPublicKey(p.Key) // an Ed25519 key always encodes
	return append(b, pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})...)
}

// ReadPublic reads a file of one or more public keys.
func ReadPublic(path string) ([]Public, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	var all []Public
	for {
		block, rest := pem.Decode(text)
		if block == nil {
			break
		}
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
		key, ok := parsed.(ed25519.PublicKey)
		if !ok {
			return nil, fmt.Errorf("%s holds a %s that is not an Ed25519 public key", path, plain.Line(block.Type))
		}
		notes, _, _ := bytes.Cut(text, []byte("\n-----BEGIN"))
		all = append(all, Public{
			Key:     key,
			Name:    note(notes, "Name"),
			Owner:   note(notes, "Owner"),
			Created: note(notes, "Created"),
			First:   note(notes, "First") == "yes",
		})
		text = rest
	}
	if all == nil {
		return nil, fmt.Errorf("%s holds no PEM public key", path)
	}
	return all, nil
}

func note(notes []byte, name string) string {
	for line := range strings.Lines(string(notes)) {
		if value, ok := strings.CutPrefix(line, name+":"); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// maxKeyFile is room for thousands of keys. It keeps a log, given by mistake, from being read whole.
const maxKeyFile = 1 << 20

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	b, err := io.ReadAll(io.LimitReader(f, maxKeyFile))
	// A key that was pasted from a mail or a page is often indented.
	var text []byte
	for line := range bytes.Lines(plain.Decode(b)) {
		text = append(append(text, bytes.TrimSpace(line)...), '\n')
	}
	return text, err
}

// Label names a key for people: its fingerprint, and the notes in its file.
func Label(fingerprint, name, owner string) string {
	if about := strings.Trim(name+", "+owner, ", "); about != "" {
		return fmt.Sprintf("%s (%s)", fingerprint, plain.Clip(about, 80))
	}
	return fingerprint
}
