package keys

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestPassphraseIsNeverAReasonForANewKey(t *testing.T) {
	d := Dir{Path: t.TempDir(), Passphrase: "right"}
	key, err := d.Generate("", "")
	if err != nil || !d.Protected(key.Fingerprint) {
		t.Fatal(err)
	}
	for _, passphrase := range []string{"", "wrong"} {
		if _, err := (Dir{d.Path, passphrase}).Newest(); err == nil || errors.Is(err, ErrLost) || !strings.Contains(err.Error(), PassphraseVar) {
			t.Errorf("with %q: %v", passphrase, err)
		}
	}
	again, err := d.Newest()
	if all, _ := d.Publics(); err != nil || !again.Private.Equal(key.Private) || len(all) != 1 {
		t.Errorf("%v, with %d keys", err, len(all))
	}
}

func TestAChangedKeyFileGivesTheSameKeyOrNone(t *testing.T) {
	d := Dir{Path: t.TempDir()}
	key, err := d.Generate("", "")
	if err != nil {
		t.Fatal(err)
	}
	load := func(der []byte) (*Key, error) {
		text := pem.EncodeToMemory(&pem.Block{Type: privateType, Bytes: der})
		if err := os.WriteFile(d.PrivatePath(key.Fingerprint), text, 0o600); err != nil {
			t.Fatal(err)
		}
		return d.Load(key.Fingerprint)
	}
	der, _ := x509.MarshalPKCS8PrivateKey(key.Private)
	// RFC 8410's second version has the public key after the private one.
	withPublic := slices.Concat([]byte{0x30, 0x51, 2, 1, 1}, der[5:], []byte{0x81, 0x21, 0}, key.Public())
	for _, whole := range [][]byte{der, withPublic} {
		if got, err := load(whole); err != nil || !got.Private.Equal(key.Private) {
			t.Errorf("%d bytes: %v", len(whole), err)
		}
	}
	for i := range der {
		changed := bytes.Clone(der)
		changed[i] ^= 0x10
		for _, damaged := range [][]byte{changed, der[:i]} {
			if got, err := load(damaged); !errors.Is(err, ErrLost) && (err != nil || !got.Private.Equal(key.Private)) {
				t.Errorf("at byte %d: %v", i, err)
			}
		}
	}
}

func TestLogStartsWithTheFirstKey(t *testing.T) {
	d := Dir{Path: t.TempDir()}
	first, firstErr := d.Generate("", "")
	spare, spareErr := d.Generate("", "")
	if err := errors.Join(firstErr, spareErr); err != nil {
		t.Fatal(err)
	}
	if got, err := d.Newest(first.Fingerprint); err != nil || got.Fingerprint != spare.Fingerprint {
		t.Fatalf("a retired key was taken up: %v", err)
	}
	for _, want := range []*Key{first, spare} {
		got, err := d.Newest()
		if err != nil || got.Fingerprint != want.Fingerprint {
			t.Fatalf("got %v, want %s: %v", got, want.Fingerprint, err)
		}
		if err := os.Remove(d.PrivatePath(got.Fingerprint)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPublicKeyFiles(t *testing.T) {
	d := Dir{Path: t.TempDir()}
	key, err := d.Generate("one\n-----BEGIN PUBLIC KEY-----", "team")
	if err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(d.PublicPath(key.Fingerprint))
	private, _ := os.ReadFile(d.PrivatePath(key.Fingerprint))
	for name, c := range map[string]struct {
		text    []byte
		keys    int
		problem string
	}{
		"as written": {text, 1, ""},
		"on Windows": {append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...), 1, ""},
		"indented":   {append([]byte("  "), bytes.ReplaceAll(text, []byte("\n"), []byte("\n  "))...), 1, ""},
		"two":        {bytes.Repeat(text, 2), 2, ""},
		"private":    {private, 0, "PRIVATE KEY"},
		"empty":      {nil, 0, "no PEM"},
	} {
		path := filepath.Join(t.TempDir(), "given")
		if err := os.WriteFile(path, c.text, 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Gather([]string{path}, nil)
		if len(got) != c.keys || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%s: %d keys, %v", name, len(got), err)
		} else if c.keys > 0 && (got[0].Fingerprint() != key.Fingerprint || got[0].Owner != "team") {
			t.Errorf("%s: %+v", name, got[0])
		}
	}
	if _, err := Gather(nil, []string{t.TempDir()}); err == nil {
		t.Error("a folder without keys would fall back to the state's own")
	}
}
