package ship

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"audit-logger/internal/capture/redact"
	"audit-logger/internal/config"
	"audit-logger/internal/plain"
)

// ErrNoEndpoint says that nothing names an endpoint. There is no default: a log goes only where its owner sends it.
var ErrNoEndpoint = errors.New("there is nowhere to ship to: set ship.endpoint in config.yaml, give --endpoint, or set OTEL_EXPORTER_OTLP_LOGS_ENDPOINT")

// Settings are where and how to send.
type Settings struct {
	endpoint *url.URL
	content  bool
	headers  http.Header
	gzip     bool
	timeout  time.Duration
	tls      *tls.Config
	resource map[string]string
	version  string
}

// environment reads the OTLP exporter's variables.
type environment func(string) string

// get returns a setting and the variable that gave it. The one for logs comes before the general one.
func (getenv environment) get(setting string) (value, name string) {
	for _, prefix := range []string{"OTEL_EXPORTER_OTLP_LOGS_", "OTEL_EXPORTER_OTLP_"} {
		if value = strings.TrimSpace(getenv(prefix + setting)); value != "" {
			return value, prefix + setting
		}
	}
	return "", ""
}

// NewSettings combines the config's section with the OTEL_* variables, over which it has precedence.
func NewSettings(paths config.Paths, c config.Ship, getenv func(string) string, version string) (s *Settings, err error) {
	env := environment(getenv)
	s = &Settings{content: c.Content, timeout: 10 * time.Second, version: version}
	if s.endpoint, err = env.endpoint(c.Endpoint); err != nil {
		return nil, err
	}
	if s.headers, err = env.headers(c.Headers, s.endpoint.User); err != nil {
		return nil, err
	}
	s.endpoint.User = nil
	compression, name := env.get("COMPRESSION")
	compression = strings.ToLower(cmp.Or(c.Compression, compression, "none"))
	if s.gzip = compression == "gzip"; !s.gzip && compression != "none" {
		return nil, fmt.Errorf("%s is gzip or none, not %q", name, compression)
	}
	if timeout, name := env.get("TIMEOUT"); timeout != "" {
		ms, err := strconv.ParseUint(timeout, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("%s is a number of milliseconds, not %q", name, timeout)
		}
		s.timeout = time.Duration(ms) * time.Millisecond
	}
	file := func(configured, setting string) string {
		if configured != "" {
			return paths.Resolve(configured)
		}
		path, _ := env.get(setting)
		return path
	}
	s.tls, err = loadTLS(file(c.Certificate, "CERTIFICATE"), file(c.ClientCertificate, "CLIENT_CERTIFICATE"), file(c.ClientKey, "CLIENT_KEY"))
	if err != nil {
		return nil, err
	}
	if s.resource, err = parsePairs(getenv("OTEL_RESOURCE_ATTRIBUTES"), "OTEL_RESOURCE_ATTRIBUTES"); err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	s.resource["host.name"] = cmp.Or(s.resource["host.name"], host)
	s.resource["service.name"] = cmp.Or(getenv("OTEL_SERVICE_NAME"), s.resource["service.name"], scopeName)
	return s, nil
}

func (getenv environment) endpoint(configured string) (*url.URL, error) {
	if configured != "" {
		return logsURL(configured)
	}
	value, name := getenv.get("ENDPOINT")
	if value == "" {
		return nil, ErrNoEndpoint
	}
	if protocol, name := getenv.get("PROTOCOL"); strings.EqualFold(protocol, "grpc") {
		return nil, fmt.Errorf("%s is grpc, but ship speaks http/protobuf: give the receiver's HTTP port with --endpoint", name)
	}
	u, err := config.ParseEndpoint(value)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if u.Path = cmp.Or(u.Path, "/"); !strings.Contains(name, "_LOGS_") {
		u = u.JoinPath("v1/logs")
	}
	return u, nil
}

func (getenv environment) headers(configured config.Headers, user *url.Userinfo) (http.Header, error) {
	inherited, err := parsePairs(getenv.get("HEADERS"))
	if err != nil {
		return nil, err
	}
	headers := http.Header{}
	notInName := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }
	for _, pairs := range []map[string]string{inherited, configured} {
		for name, value := range pairs {
			// Neither is quoted: a mistyped name may be half a secret.
			if value = strings.TrimSpace(value); name == "" || strings.ContainsFunc(name, notInName) || strings.ContainsFunc(value, unicode.IsControl) {
				return nil, errors.New("a header has a character that HTTP forbids: check ship.headers and OTEL_EXPORTER_OTLP_HEADERS")
			}
			headers.Set(name, value)
		}
	}
	if user != nil {
		password, _ := user.Password()
		headers.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	return headers, nil
}

// parsePairs reads "a=1,b=2", with percent-encoded values. Its errors quote nothing.
func parsePairs(list, variable string) (map[string]string, error) {
	pairs := map[string]string{}
	for i, item := range strings.Split(list, ",") {
		if strings.TrimSpace(item) == "" {
			continue
		}
		name, encoded, ok := strings.Cut(item, "=")
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if !ok || err != nil {
			return nil, fmt.Errorf("item %d of %s is not NAME=VALUE: write a comma in a value as %%2C, and a percent sign as %%25", i+1, variable)
		}
		pairs[strings.TrimSpace(name)] = value
	}
	return pairs, nil
}

func loadTLS(authority, certificate, key string) (*tls.Config, error) {
	c := &tls.Config{MinVersion: tls.VersionTLS12}
	if authority != "" {
		text, err := os.ReadFile(authority)
		if err != nil {
			return nil, err
		}
		if c.RootCAs = x509.NewCertPool(); !c.RootCAs.AppendCertsFromPEM(plain.Decode(text)) {
			return nil, fmt.Errorf("%s holds no PEM certificate", authority)
		}
	}
	if (certificate == "") != (key == "") {
		return nil, errors.New("a client certificate and a client key go together: set both")
	}
	if certificate != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("the client certificate %s: %w", certificate, err)
		}
		c.Certificates = []tls.Certificate{pair}
	}
	return c, nil
}

// Endpoint returns the URL without what may be secret in it.
func (s *Settings) Endpoint() string {
	return (&url.URL{Scheme: s.endpoint.Scheme, Host: s.endpoint.Host, Path: s.endpoint.Path}).String()
}

// quote makes a server's words fit for a log. Servers echo the credentials that they refuse.
func (s *Settings) quote(text string) string {
	secrets := []string{s.endpoint.RawQuery}
	for _, values := range slices.Concat(slices.Collect(maps.Values(s.headers)), slices.Collect(maps.Values(s.endpoint.Query()))) {
		for _, value := range values {
			secrets = append(append(secrets, value, url.QueryEscape(value)), strings.Fields(value)...)
		}
	}
	if name, password, ok := (&http.Request{Header: s.headers}).BasicAuth(); ok {
		secrets = append(secrets, name, password)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) > 2 { // a tenant's "0" would blot out every number
			pairs = append(pairs, secret, redact.Mark)
		}
	}
	return plain.Clip(strings.NewReplacer(pairs...).Replace(strings.TrimSpace(text)), 300)
}
