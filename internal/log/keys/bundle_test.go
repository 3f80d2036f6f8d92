package keys_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"audit-logger/internal/log/keys"
)

// signedBundle returns a bundle that is good for an hour from stampedAt, its file, and its signer.
func signedBundle(t testing.TB) (*keys.Bundle, keys.SignedBundle, []keys.Public) {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	folder := keys.Dir{Path: t.TempDir()}
	gateway, err := folder.Generate(`gate "1" <é>`, "ops")
	must(err)
	signer, err := folder.Generate("", "")
	must(err)
	files, revoked := []string{folder.PublicPath(gateway.Fingerprint)}, []string{gateway.Fingerprint + ":7"}
	bundle, err := keys.NewBundle(files, revoked, 3, stampedAt, time.Hour)
	must(err)
	file, err := bundle.Sign(signer)
	must(err)
	bundle.Signer = signer.Fingerprint
	return bundle, file, []keys.Public{{Key: signer.Public()}}
}

func TestBundleAsPeopleSaveIt(t *testing.T) {
	want, file, signers := signedBundle(t)
	path := filepath.Join(t.TempDir(), "fleet.jsonl")
	text := "\ufeff\r\n" + strings.ReplaceAll(string(file), "\n", " \r\n\r\n")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	saved, _ := keys.ReadBundle(path)
	got, err := saved.Open(signers, stampedAt)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if _, err := saved.Open(signers, stampedAt.Add(time.Hour)); err == nil || !strings.Contains(err.Error(), "expired") {
		t.Errorf("an hour later: %v", err)
	}
	if _, err := saved.Open([]keys.Public{want.Gateways[0].Public()}, stampedAt); err == nil {
		t.Error("it opened under a gateway's key")
	}
}

func TestEveryChangeToABundleFails(t *testing.T) {
	_, file, signers := signedBundle(t)
	for i := range len(file) - 1 {
		changed := bytes.Clone(file)
		changed[i] ^= 1
		if _, err := keys.SignedBundle(changed).Open(signers, stampedAt); err == nil {
			t.Errorf("it opened with byte %d changed", i)
		}
	}
	if _, err := append(file, file...).Open(signers, stampedAt); err == nil {
		t.Error("it opened with more lines after it")
	}
}

func FuzzOpenBundle(f *testing.F) {
	want, file, signers := signedBundle(f)
	f.Add([]byte(file))
	f.Fuzz(func(t *testing.T, text []byte) {
		if got, err := keys.SignedBundle(text).Open(signers, stampedAt); err == nil && !cmp.Equal(got, want) {
			t.Errorf("it says %+v", got)
		}
	})
}
