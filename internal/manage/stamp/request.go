package stamp

import (
	"bytes"
	"context"
	"crypto"
	"crypto/rand"
	"encoding/asn1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/digitorus/timestamp"

	"audit-logger/internal/config"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

const requestTimeout = 15 * time.Second

// Failure says that the authority gave no good token. Its text holds no secret.
type Failure struct{ message string }

func (f *Failure) Error() string { return f.message }

// authority is the one that the config names.
type authority struct {
	url   *url.URL
	roots *keys.Authorities
}

func newAuthority(paths config.Paths, c config.Timestamp) (*authority, error) {
	address, err := config.ParseEndpoint(c.URL)
	if err != nil {
		return nil, err
	}
	roots, err := keys.ReadAuthorities(paths.Resolve(c.Certificate))
	if err != nil {
		return nil, fmt.Errorf("timestamp.certificate: %w", err)
	}
	return &authority{address, roots}, nil
}

// ask returns a token for a hash, and its time. Only the hash and a nonce are sent.
func (a *authority) ask(ctx context.Context, hash record.Hash) (token []byte, at time.Time, err error) {
	digest, _ := hex.DecodeString(hash.String()) // a Hash is hex
	nonce, err := rand.Int(rand.Reader, new(big.Int).Lsh(big.NewInt(1), 127))
	if err != nil {
		return nil, at, err
	}
	request := timestamp.Request{HashAlgorithm: crypto.SHA256, HashedMessage: digest, Nonce: nonce, Certificates: true}
	query, err := request.Marshal()
	if err != nil {
		return nil, at, err
	}
	reply, err := a.post(ctx, query)
	if err != nil {
		return nil, at, err
	}
	token, err = a.tokenIn(reply)
	if err != nil {
		return nil, at, err
	}
	stamp, err := a.roots.Check(token)
	switch {
	case err != nil:
		return nil, at, a.failure("gave a token that does not hold: %v", err)
	case stamp.Hash != hash.String():
		return nil, at, a.failure("gave a token for another head")
	case stamp.Nonce == nil || stamp.Nonce.Cmp(nonce) != 0:
		return nil, at, a.failure("gave a token for another request: the reply was replayed")
	}
	return token, stamp.Time, nil
}

func (a *authority) post(ctx context.Context, query []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url.String(), bytes.NewReader(query))
	if err != nil {
		return nil, a.unreachable(err)
	}
	request.Header.Set("Content-Type", "application/timestamp-query")
	request.Close = true // the next is minutes away
	client := http.Client{
		Timeout: requestTimeout,
		// Nothing is contacted but what the config names.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, a.unreachable(err)
	}
	defer response.Body.Close()
	if status := response.StatusCode; status/100 != 2 {
		return nil, a.failure("answered %d %s: check timestamp.url", status, http.StatusText(status))
	}
	reply, err := io.ReadAll(io.LimitReader(response.Body, 2*keys.MaxToken))
	if err != nil {
		return nil, a.unreachable(err)
	}
	return reply, nil
}

// tokenIn opens a TimeStampResp. The library's own reader takes "granted with
// modifications" for a refusal, and parses the token before its size is checked.
func (a *authority) tokenIn(reply []byte) ([]byte, error) {
	var response struct {
		Status struct {
			Code  int
			Words []string `asn1:"optional"`
		}
		Token asn1.RawValue `asn1:"optional"`
	}
	if _, err := asn1.Unmarshal(reply, &response); err != nil {
		return nil, a.failure("did not answer as an RFC 3161 authority does: check timestamp.url")
	}
	status := timestamp.Status(response.Status.Code)
	if status != timestamp.Granted && status != timestamp.GrantedWithMods {
		words := append([]string{status.String()}, response.Status.Words...)
		return nil, a.failure("refused: %s", strings.Join(words, ": "))
	}
	return response.Token.FullBytes, nil
}

func (a *authority) unreachable(err error) *Failure {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return a.failure("cannot be reached: %v", err)
}

// failure names only the host, because the rest of a URL may hold a credential.
func (a *authority) failure(format string, args ...any) *Failure {
	return &Failure{"the time-stamp authority at " + a.url.Host + " " + plain.Clip(fmt.Sprintf(format, args...), 400)}
}
