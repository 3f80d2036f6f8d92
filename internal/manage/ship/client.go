package ship

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

const maxResponse = 1 << 20

// Failure says that the endpoint did not take a request. Its text holds no secret.
type Failure struct {
	message string
	status  int
	// transient failures are retried, after wait if the server asked for that.
	transient bool
	wait      time.Duration
	// gone says that the engine may have died, with what it had acknowledged.
	gone bool
}

func (f *Failure) Error() string { return f.message }

// client speaks OTLP/HTTP.
type client struct {
	*Settings
	http http.Client
}

func newClient(s *Settings) *client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = s.tls.Clone()
	checkRedirect := func(next *http.Request, before []*http.Request) error {
		// After a 301 or 302 the records would be dropped and a GET would "succeed".
		// Another origin must not get the headers.
		sameOrigin := next.URL.Host == s.endpoint.Host && next.URL.Scheme == s.endpoint.Scheme
		if next.Method != http.MethodPost || !sameOrigin || len(before) > 5 {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return &client{s, http.Client{Transport: transport, Timeout: s.timeout, CheckRedirect: checkRedirect}}
}

// post sends one request, and returns the response's partial success.
func (c *client) post(ctx context.Context, body []byte) (rejected int64, message string, err error) {
	if c.gzip {
		var zipped bytes.Buffer
		w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
		_, _ = w.Write(body) // to memory
		_ = w.Close()
		body = zipped.Bytes()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return 0, "", c.unreachable(err)
	}
	request.Header = c.headers.Clone()
	request.Host = c.headers.Get("Host")
	request.Header.Set("Content-Type", "application/x-protobuf")
	request.Header.Set("User-Agent", scopeName+"/"+c.version+" (Go)")
	if c.gzip {
		request.Header.Set("Content-Encoding", "gzip")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return 0, "", c.unreachable(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	if err != nil {
		return 0, "", c.unreachable(err)
	}
	if response.StatusCode/100 != 2 || strings.Contains(response.Header.Get("Content-Type"), "html") {
		return 0, "", c.refused(response, answer)
	}
	rejected, message = partialSuccess(answer)
	return rejected, c.quote(message), nil
}

func (c *client) unreachable(err error) *Failure {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	f := &Failure{message: fmt.Sprintf("cannot reach %s: %s", c.Endpoint(), c.quote(err.Error())), transient: true}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case untrusted:
		f.transient, f.message = false, f.message+": name its authority in ship.certificate"
	case errors.Is(err, http.ErrSchemeMismatch):
		f.transient = false
	default:
		f.gone = !errors.Is(err, context.Canceled) && (!isNetwork || !network.Timeout())
	}
	return f
}

func (c *client) refused(response *http.Response, answer []byte) *Failure {
	f := &Failure{status: response.StatusCode}
	f.message = strings.TrimSpace(fmt.Sprintf("%s answered %d %s", c.Endpoint(), f.status, http.StatusText(f.status)))
	words := string(answer)
	if kind := response.Header.Get("Content-Type"); strings.Contains(kind, "protobuf") {
		words = statusMessage(answer)
	} else if strings.Contains(kind, "html") {
		words = ""
	}
	if words = c.quote(words); words != "" {
		f.message += " (" + words + ")"
	}
	switch f.status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		f.transient, f.gone, f.wait = true, f.status == http.StatusBadGateway, retryAfter(response.Header.Get("Retry-After"))
	case http.StatusUnauthorized, http.StatusForbidden:
		f.message += ": check ship.headers and OTEL_EXPORTER_OTLP_HEADERS"
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		f.message += ": check the endpoint's path"
	default:
		if f.status < http.StatusMultipleChoices {
			f.message += " with a web page, so it is no OTLP receiver: check the endpoint's path"
		} else if f.status < http.StatusBadRequest {
			f.message += ": give the URL that it redirects to"
		}
	}
	return f
}

// retryAfter reads a number of seconds or a date. An hour is the most that a server can ask for.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return min(time.Duration(seconds)*time.Second, time.Hour)
	}
	if at, err := http.ParseTime(header); err == nil {
		return min(max(time.Until(at), 0), time.Hour)
	}
	return 0
}
