package keys

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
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
