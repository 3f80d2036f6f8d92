package keys

import (
	"crypto"
	"crypto/x509"
	"encoding/asn1"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/digitorus/pkcs7"
	"github.com/digitorus/timestamp"
)

// MaxToken is the most bytes in a time-stamp token. One with a whole RSA chain has about 6,000.
const MaxToken = 32 << 10

// Authorities are the certificates under which an RFC 3161 token counts. The system's own never do.
type Authorities struct{ roots *x509.CertPool }

// ReadAuthorities reads files of PEM certificates. Each certificate in them is trusted.
func ReadAuthorities(paths ...string) (*Authorities, error) {
	a := &Authorities{x509.NewCertPool()}
	for _, path := range paths {
		text, err := readText(path)
		if err != nil {
			return nil, err
		}
		found := false
		for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
			if block.Type != "CERTIFICATE" {
				continue
			}
			certificate, err := x509.ParseCertificate(block.Bytes)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			a.roots.AddCert(certificate)
			found = true
		}
		if !found {
			return nil, fmt.Errorf("%s holds no PEM certificate: `openssl x509 -inform der` converts a binary one", path)
		}
	}
	return a, nil
}

// Stamp is what a token says: that a hash existed at a time.
type Stamp struct {
	Hash  string // a SHA-256, in hex
	Time  time.Time
	Nonce *big.Int
	// Authority is the subject of the certificate that signed it.
	Authority string
}

// Check returns what a token says, if one of the authorities signed it. Certificates
// are judged at the token's time, so a token outlives them. Revocation is not looked up.
func (a *Authorities) Check(token []byte) (stamp Stamp, err error) {
	if len(token) > MaxToken {
		return Stamp{}, fmt.Errorf("it has %d bytes, over the limit of %d", len(token), MaxToken)
	}
	defer func() {
		if recover() != nil { // the library's BER reader indexes past the end of some malformed input
			stamp, err = Stamp{}, errors.New("it is malformed")
		}
	}()
	signed, err := pkcs7.Parse(token)
	if err != nil {
		return Stamp{}, fmt.Errorf("it is malformed: %w", err)
	}
	signer := signed.GetOnlySigner()
	if signer == nil {
		return Stamp{}, errors.New("it does not hold the certificate of one signer")
	}
	if signed.Verify() != nil {
		return Stamp{}, errors.New("its signature is not good")
	}
	info, err := timestamp.Parse(token)
	if err != nil || !isTimeStamp(signed) || info.HashAlgorithm != crypto.SHA256 {
		return Stamp{}, errors.New("it is not a time-stamp of a SHA-256")
	}
	if err := a.vouchFor(signer, signed.Certificates, info.Time); err != nil {
		return Stamp{}, err
	}
	return Stamp{hex.EncodeToString(info.HashedMessage), info.Time.UTC(), info.Nonce, signer.Subject.String()}, nil
}

// isTimeStamp reports whether the signer said that the content is a TSTInfo.
func isTimeStamp(signed *pkcs7.PKCS7) bool {
	var kind asn1.ObjectIdentifier
	err := signed.UnmarshalSignedAttribute(pkcs7.OIDAttributeContentType, &kind)
	return err == nil && kind.Equal(asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 16, 1, 4})
}

func (a *Authorities) vouchFor(signer *x509.Certificate, offered []*x509.Certificate, at time.Time) error {
	// x509 takes a certificate that names no usage as good for all, and RFC 3161 does not.
	if !slices.Contains(signer.ExtKeyUsage, x509.ExtKeyUsageTimeStamping) {
		return fmt.Errorf("the certificate of its signer, %s, is not for time-stamping", signer.Subject)
	}
	intermediates := x509.NewCertPool()
	for _, certificate := range offered {
		intermediates.AddCert(certificate)
	}
	_, err := signer.Verify(x509.VerifyOptions{
		Roots:         a.roots,
		Intermediates: intermediates,
		CurrentTime:   at,
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageTimeStamping},
	})
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return fmt.Errorf("its signer, %s, is not under the given certificates: give that authority's whole chain",
			signer.Subject)
	}
	return err
}
