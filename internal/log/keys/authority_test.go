package keys_test

import (
	"bytes"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
)

var (
	stampedHash = record.Sum([]byte("head")).String()
	stampedAt   = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
)

func TestWhoseTokenCounts(t *testing.T) {
	usage := func(usages ...x509.ExtKeyUsage) func(*x509.Certificate) {
		return func(c *x509.Certificate) { c.ExtKeyUsage = usages }
	}
	for want, edit := range map[string]func(*x509.Certificate){
		"not for time-stamping":    usage(),
		"is not for time-stamping": usage(x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageAny),
		"not yet valid":            func(c *x509.Certificate) { c.NotBefore = stampedAt.Add(time.Second) },
	} {
		a := logtest.NewAuthority(t, edit)
		if _, err := a.Trust.Check(a.Token(stampedHash, stampedAt)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	a, other := logtest.NewAuthority(t), logtest.NewAuthority(t)
	token := a.Token(stampedHash, stampedAt)
	if _, err := other.Trust.Check(token); err == nil {
		t.Error("a root of the same name vouched for it")
	}
	stamp, err := a.Trust.Check(token)
	if err != nil || stamp.Hash != stampedHash || !stamp.Time.Equal(stampedAt) || stamp.Authority != "CN=Test authority" {
		t.Errorf("%+v, %v", stamp, err)
	}
}

// Some bytes of a token are outside its signature, so the rule is that no change alters what it says.
func TestNoChangedTokenSaysAnythingElse(t *testing.T) {
	a := logtest.NewAuthority(t)
	token := a.Token(stampedHash, stampedAt)
	want, _ := a.Trust.Check(token)
	for i := range token {
		changed := bytes.Clone(token)
		changed[i] ^= 1
		if got, err := a.Trust.Check(changed); err == nil && (got != want || i > len(token)-60) {
			t.Errorf("with byte %d changed it says %+v", i, got)
		}
		if _, err := a.Trust.Check(token[:i]); err == nil {
			t.Errorf("its first %d bytes hold", i)
		}
	}
}

func FuzzCheck(f *testing.F) {
	a := logtest.NewAuthority(f)
	f.Add(a.Token(stampedHash, stampedAt))
	f.Add(bytes.Repeat([]byte{0x30, 0x80}, keys.MaxToken/2))
	f.Fuzz(func(t *testing.T, token []byte) {
		if stamp, err := a.Trust.Check(token); err == nil && stamp.Hash != stampedHash {
			t.Errorf("it says %+v", stamp)
		}
	})
}

func TestCertificatesAsPeopleSaveThem(t *testing.T) {
	a := logtest.NewAuthority(t)
	root, _ := os.ReadFile(a.Root)
	read := func(text string) (*keys.Authorities, error) {
		path := filepath.Join(t.TempDir(), "chain.pem")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return keys.ReadAuthorities(path)
	}
	trust, err := read("\ufeff" + strings.ReplaceAll(string(root), "\n", "\r\n  "))
	if err == nil {
		_, err = trust.Check(a.Token(stampedHash, stampedAt))
	}
	if err != nil {
		t.Error(err)
	}
	if _, err := read("<html>"); err == nil || !strings.Contains(err.Error(), "no PEM certificate") {
		t.Errorf("a web page gave %v", err)
	}
}
