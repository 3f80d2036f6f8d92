package logtest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"encoding/pem"
	"math/big"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/digitorus/timestamp"

	"audit-logger/internal/log/keys"
)

// Authority is an RFC 3161 authority that signs for any time. Its certificates are good from 2020 to 2120.
type Authority struct {
	// Root is the PEM file of its root certificate, and Trust what that file gives.
	Root  string
	Trust *keys.Authorities

	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
	t           testing.TB
}

// NewAuthority returns an authority under a root of its own. Edits change its certificate before that is signed.
func NewAuthority(t testing.TB, edits ...func(*x509.Certificate)) *Authority {
	a := &Authority{Root: filepath.Join(t.TempDir(), "root.pem"), t: t}
	root, rootKey := a.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Test root"}, IsCA: true, BasicConstraintsValid: true,
	}, nil, nil)
	a.certificate, a.key = a.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Test authority"}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageTimeStamping},
	}, root, rootKey, edits...)
	a.must(os.WriteFile(a.Root, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Raw}), 0o600))
	var err error
	a.Trust, err = keys.ReadAuthorities(a.Root)
	a.must(err)
	return a
}

func (a *Authority) issue(
	c, parent *x509.Certificate, parentKey *ecdsa.PrivateKey, edits ...func(*x509.Certificate),
) (*x509.Certificate, *ecdsa.PrivateKey) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	a.must(err)
	c.NotBefore = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	c.NotAfter = c.NotBefore.AddDate(100, 0, 0)
	for _, edit := range edits {
		edit(c)
	}
	if parent == nil {
		parent, parentKey = c, key
	}
	der, err := x509.CreateCertificate(rand.Reader, c, parent, key.Public(), parentKey)
	a.must(err)
	c, err = x509.ParseCertificate(der)
	a.must(err)
	return c, key
}

// Reply returns a TimeStampResp for a SHA-256. The nonce may be nil.
func (a *Authority) Reply(digest []byte, nonce *big.Int, at time.Time) []byte {
	stamp := timestamp.Timestamp{
		HashAlgorithm: crypto.SHA256, HashedMessage: digest, Nonce: nonce, Time: at.UTC(),
		Policy: asn1.ObjectIdentifier{1, 2, 3}, AddTSACertificate: true,
	}
	reply, err := stamp.CreateResponseWithOpts(a.certificate, a.key, crypto.SHA256)
	a.must(err)
	return reply
}

// Token returns a token for a SHA-256 in hex.
func (a *Authority) Token(hash string, at time.Time) []byte {
	digest, err := hex.DecodeString(hash)
	a.must(err)
	var reply struct{ Status, Token asn1.RawValue }
	_, err = asn1.Unmarshal(a.Reply(digest, nil, at), &reply)
	a.must(err)
	return reply.Token.FullBytes
}

func (a *Authority) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}
