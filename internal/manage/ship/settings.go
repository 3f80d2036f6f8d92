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
var ErrNoEndpoint = errors.New("there is nowhere to ship to: set ship.endpoint in config.yaml, " +
	"give --endpoint, or set OTEL_EXPORTER_OTLP_LOGS_ENDPOINT")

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
	// warnings are about variables that were ignored.
	warnings []string
}

// environment reads the OTLP exporter's variables.
type environment func(string) string

// prefixes start the variables' names. The one for logs comes before the general one.
var prefixes = []string{"OTEL_EXPORTER_OTLP_LOGS_", "OTEL_EXPORTER_OTLP_"}

// get returns a setting and the variable that gave it.
func (getenv environment) get(setting string) (value, name string) {
	for _, prefix := range prefixes {
		if value = strings.TrimSpace(getenv(prefix + setting)); value != "" {
			return value, prefix + setting
		}
	}
	return "", ""
}

// NewSettings combines the config's section with the OTEL_* variables, over which it has precedence.
//
// A gateway's variables are often meant for another exporter. As OpenTelemetry
// specifies, one with an invalid value draws a warning and counts as unset.
// The endpoint's is the exception: a log must not go elsewhere for a typo.
func NewSettings(paths config.Paths, c config.Ship, getenv func(string) string, version string) (*Settings, error) {
	env := environment(getenv)
	endpoint, err := env.endpoint(c.Endpoint)
	if err != nil {
		return nil, err
	}
	s := &Settings{
		endpoint: endpoint,
		content:  c.Content,
		headers:  http.Header{},
		gzip:     c.Compression == "gzip",
		timeout:  10 * time.Second,
		tls:      &tls.Config{MinVersion: tls.VersionTLS12},
		resource: map[string]string{},
		version:  version,
	}
	if c.Compression == "" {
		s.inherit(env, "COMPRESSION", s.setCompression)
	}
	s.inherit(env, "TIMEOUT", s.setTimeout)
	s.inherit(env, "HEADERS", s.addHeaderList)
	s.setResource(env)
	if err := s.addHeaders(c.Headers); err != nil {
		return nil, fmt.Errorf("ship.headers: %w", err)
	}
	if user := endpoint.User; user != nil {
		password, _ := user.Password()
		s.headers.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
		endpoint.User = nil
	}
	if err := s.setTLS(paths, c, env); err != nil {
		return nil, err
	}
	return s, nil
}

// inherit applies the first of a setting's variables that set accepts.
func (s *Settings) inherit(getenv environment, setting string, set func(value string) error) {
	for _, prefix := range prefixes {
		value := strings.TrimSpace(getenv(prefix + setting))
		if value == "" {
			continue
		}
		err := set(value)
		if err == nil {
			return
		}
		s.ignore(prefix+setting, err)
	}
}

func (s *Settings) ignore(variable string, err error) {
	s.warnings = append(s.warnings, fmt.Sprintf("ignoring %s: %v", variable, err))
}

func (s *Settings) setCompression(value string) error {
	s.gzip = strings.EqualFold(value, "gzip")
	if !s.gzip && !strings.EqualFold(value, "none") {
		return fmt.Errorf("it is gzip or none, not %q", value)
	}
	return nil
}

func (s *Settings) setTimeout(value string) error {
	ms, err := strconv.ParseUint(value, 10, 31)
	if err != nil {
		return fmt.Errorf("it is a number of milliseconds, not %q", value)
	}
	s.timeout = time.Duration(ms) * time.Millisecond
	return nil
}

func (s *Settings) setResource(getenv environment) {
	const variable = "OTEL_RESOURCE_ATTRIBUTES"
	pairs, err := parsePairs(getenv(variable))
	if err != nil {
		s.ignore(variable, err)
	}
	maps.Copy(s.resource, pairs)
	host, _ := os.Hostname()
	s.resource["host.name"] = cmp.Or(s.resource["host.name"], host)
	s.resource["service.name"] = cmp.Or(getenv("OTEL_SERVICE_NAME"), s.resource["service.name"], scopeName)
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
		const format = "%s is grpc, but ship speaks http/protobuf: give the receiver's HTTP port with --endpoint"
		return nil, fmt.Errorf(format, name)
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

func (s *Settings) addHeaderList(list string) error {
	pairs, err := parsePairs(list)
	if err != nil {
		return err
	}
	return s.addHeaders(pairs)
}

// addHeaders adds all of them, or none.
func (s *Settings) addHeaders(pairs map[string]string) error {
	notInName := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }
	headers := http.Header{}
	for name, value := range pairs {
		value = strings.TrimSpace(value)
		if name == "" || strings.ContainsFunc(name, notInName) || strings.ContainsFunc(value, unicode.IsControl) {
			// Neither is quoted: a mistyped name may be half a secret.
			return errors.New("a header has a character that HTTP forbids")
		}
		headers.Set(name, value)
	}
	maps.Copy(s.headers, headers)
	return nil
}

// parsePairs reads "a=1,b=2", with percent-encoded values. Its errors quote nothing.
func parsePairs(list string) (map[string]string, error) {
	pairs := map[string]string{}
	for i, item := range strings.Split(list, ",") {
		if strings.TrimSpace(item) == "" {
			continue
		}
		name, encoded, ok := strings.Cut(item, "=")
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if !ok || err != nil {
			return nil, fmt.Errorf("item %d is not NAME=VALUE: in a value, write , as %%2C and %% as %%25", i+1)
		}
		pairs[strings.TrimSpace(name)] = value
	}
	return pairs, nil
}

// setTLS fails only over a file that the config names.
func (s *Settings) setTLS(paths config.Paths, c config.Ship, env environment) error {
	if c.Certificate == "" {
		s.inherit(env, "CERTIFICATE", s.trust)
	} else if err := s.trust(paths.Resolve(c.Certificate)); err != nil {
		return err
	}
	certificate, certificateVariable := env.get("CLIENT_CERTIFICATE")
	key, keyVariable := env.get("CLIENT_KEY")
	if c.ClientCertificate != "" {
		certificate = paths.Resolve(c.ClientCertificate)
	}
	if c.ClientKey != "" {
		key = paths.Resolve(c.ClientKey)
	}
	err := s.identify(certificate, key)
	if err != nil && c.ClientCertificate == "" && c.ClientKey == "" {
		s.ignore(cmp.Or(certificateVariable, keyVariable), err)
		return nil
	}
	return err
}

func (s *Settings) trust(authority string) error {
	text, err := os.ReadFile(authority)
	if err != nil {
		return err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(plain.Decode(text)) {
		return fmt.Errorf("%s holds no PEM certificate", authority)
	}
	s.tls.RootCAs = pool
	return nil
}

func (s *Settings) identify(certificate, key string) error {
	if certificate == "" && key == "" {
		return nil
	}
	if certificate == "" || key == "" {
		return errors.New("a client certificate and a client key go together: set both")
	}
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		return fmt.Errorf("the client certificate %s: %w", certificate, err)
	}
	s.tls.Certificates = []tls.Certificate{pair}
	return nil
}

// Endpoint returns the URL without what may be secret in it.
func (s *Settings) Endpoint() string {
	return (&url.URL{Scheme: s.endpoint.Scheme, Host: s.endpoint.Host, Path: s.endpoint.Path}).String()
}

// quote makes a server's words fit for a log. Servers echo the credentials that they refuse.
func (s *Settings) quote(text string) string {
	secrets := []string{s.endpoint.RawQuery}
	sent := slices.AppendSeq(slices.Collect(maps.Values(s.headers)), maps.Values(s.endpoint.Query()))
	for _, values := range sent {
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
