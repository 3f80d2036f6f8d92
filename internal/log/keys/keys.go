// Package keys keeps Ed25519 signing keys in a folder, in the formats that
// OpenSSL reads: FINGERPRINT.key is PKCS #8 and FINGERPRINT.pub is SPKI, both PEM.
//
// The log, not the folder, says which key is in force. So a crash during a
// change of key can leave a spare key, but never a wrong one.
package keys

import (
	"crypto"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/youmark/pkcs8"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

// PassphraseVar names the environment variable that holds the keys' passphrase.
const PassphraseVar = "AUDIT_LOGGER_PASSPHRASE"

// NewPassphraseVar names the one for the next key, when a rotation is to change the passphrase.
const NewPassphraseVar = "AUDIT_LOGGER_NEW_PASSPHRASE"

// ErrLost says that a private key's file is gone, or no longer holds that key.
var ErrLost = errors.New("the private key is lost")

const (
	privateType   = "PRIVATE KEY"
	encryptedType = "ENCRYPTED PRIVATE KEY"
)

// Key is a private key.
type Key struct {
	Fingerprint string
	Private     ed25519.PrivateKey
}

// MAC returns a sum of a text that only the key's holder can compute. The text starts with its purpose.
func (k *Key) MAC(text string) []byte {
	mac := hmac.New(sha256.New, k.Private.Seed())
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// Public returns the key's public half.
func (k *Key) Public() ed25519.PublicKey { return ed25519.PublicKey(k.Private[ed25519.SeedSize:]) }

// Dir is a folder of keys.
type Dir struct {
	Path       string
	Passphrase string // protects new keys and opens protected ones
}

// PrivatePath returns where a private key is kept.
func (d Dir) PrivatePath(fingerprint string) string { return filepath.Join(d.Path, fingerprint+".key") }

// PublicPath returns where a public key is kept.
func (d Dir) PublicPath(fingerprint string) string { return filepath.Join(d.Path, fingerprint+".pub") }

// Generate makes and stores a key. Name and owner may be empty.
func (d Dir) Generate(name, owner string) (*Key, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	key := &Key{record.Fingerprint(public), private}
	block := pem.Block{Type: privateType}
	if d.Passphrase != "" {
		block.Type = encryptedType
	}
	block.Bytes, err = pkcs8.MarshalPrivateKey(private, []byte(d.Passphrase), &pkcs8.Opts{
		Cipher:  pkcs8.AES256CBC,
		KDFOpts: pkcs8.PBKDF2Opts{SaltSize: 16, IterationCount: 600_000, HMACHash: crypto.SHA256},
	})
	if err != nil {
		return nil, err
	}
	others, _ := d.Publics() // one that cannot be read vouches for no log
	about := Public{Key: public, Name: name, Owner: owner, Created: record.Timestamp(time.Now()), First: len(others) == 0}
	// The private half goes first, so that a crash leaves no first key that could never sign. Load restores the other.
	if err := disk.WriteFile(d.PrivatePath(key.Fingerprint), pem.EncodeToMemory(&block)); err != nil {
		return nil, err
	}
	return key, disk.WriteFile(d.PublicPath(key.Fingerprint), about.Encode())
}

// Load reads a private key. Only ErrLost is a reason to sign with another.
func (d Dir) Load(fingerprint string) (*Key, error) {
	if !IsFingerprint(fingerprint) {
		return nil, ErrLost
	}
	path := d.PrivatePath(fingerprint)
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrLost
	}
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, ErrLost
	}
	var parsed any
	if block.Type != encryptedType {
		parsed = parsePlain(block.Bytes)
	} else if d.Passphrase == "" {
		return nil, fmt.Errorf("the signing key %s has a passphrase: set %s", path, PassphraseVar)
	} else if parsed, err = pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(d.Passphrase)); err != nil {
		return nil, fmt.Errorf("%s does not open the signing key %s", PassphraseVar, path)
	}
	private, ok := parsed.(ed25519.PrivateKey)
	key := &Key{fingerprint, private}
	if !ok || record.Fingerprint(key.Public()) != fingerprint {
		return nil, ErrLost
	}
	if _, err := os.Stat(d.PublicPath(fingerprint)); errors.Is(err, fs.ErrNotExist) {
		// Best effort: recording does not need it.
		_ = disk.WriteFile(d.PublicPath(fingerprint), Public{Key: key.Public()}.Encode())
	}
	return key, nil
}

// parsePlain returns the key whose seed a PKCS #8 structure holds, or nil. The caller's fingerprint shows
// whether it is the right one. Package x509 would build the tables that record.Sign does without.
func parsePlain(der []byte) any {
	var info struct {
		Version    int
		Algorithm  asn1.RawValue
		PrivateKey []byte
	}
	var seed []byte
	if _, err := asn1.Unmarshal(der, &info); err != nil {
		return nil
	}
	if _, err := asn1.Unmarshal(info.PrivateKey, &seed); err != nil || len(seed) != ed25519.SeedSize {
		return nil
	}
	return record.KeyFromSeed(seed)
}

// Newest returns the key to sign with when no log names one: the folder's first,
// or else the one that was stored last. It makes one if there is none. It passes
// over the retired keys, which a restored backup can bring back.
func (d Dir) Newest(retired ...string) (*Key, error) {
	publics, _ := d.Publics() // recording does not need them
	usableFirst := func(p Public) bool { return p.First && !slices.Contains(retired, p.Fingerprint()) }
	if i := slices.IndexFunc(publics, usableFirst); i >= 0 {
		if key, err := d.Load(publics[i].Fingerprint()); !errors.Is(err, ErrLost) {
			return key, err
		}
	}
	entries, err := os.ReadDir(d.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var newest *Key
	var stored time.Time
	for _, entry := range entries {
		fingerprint, private := strings.CutSuffix(entry.Name(), ".key")
		info, err := entry.Info()
		if !private || err != nil || info.ModTime().Before(stored) || slices.Contains(retired, fingerprint) {
			continue
		}
		if key, err := d.Load(fingerprint); err == nil {
			newest, stored = key, info.ModTime()
		} else if !errors.Is(err, ErrLost) {
			return nil, err
		}
	}
	if newest == nil {
		return d.Generate("", "")
	}
	return newest, nil
}

// IsFingerprint reports whether s has a fingerprint's form, and so is safe in a file name.
func IsFingerprint(s string) bool {
	return len(s) == 32 && strings.Trim(s, "0123456789abcdef") == ""
}
