package config

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Ship is the "ship" section.
type Ship struct {
	Endpoint          string  `yaml:"endpoint"`
	Content           bool    `yaml:"content"`
	Headers           Headers `yaml:"headers"`
	Compression       string  `yaml:"compression"`
	Certificate       string  `yaml:"certificate"`
	ClientCertificate string  `yaml:"client_certificate"`
	ClientKey         string  `yaml:"client_key"`
}

func (s *Ship) validate(*Config) error {
	if s.Compression != "" && s.Compression != "gzip" && s.Compression != "none" {
		return fmt.Errorf("ship.compression is gzip or none, not %q", s.Compression)
	}
	if s.Endpoint == "" {
		return nil
	}
	if _, err := ParseEndpoint(s.Endpoint); err != nil {
		return fmt.Errorf("ship.endpoint: %w", err)
	}
	return nil
}

// ParseEndpoint reads an OTLP/HTTP URL. Its error does not quote the URL, which may hold a password.
func ParseEndpoint(s string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(s))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("not an http or https URL, such as http://localhost:4318/v1/logs")
	}
	return u, nil
}

// Headers are HTTP headers by name. Their values are secrets.
type Headers map[string]string

// UnmarshalYAML implements yaml.Unmarshaler, because the library's own errors quote values.
func (h *Headers) UnmarshalYAML(node *yaml.Node) error {
	if node.Decode((*map[string]string)(h)) != nil {
		return AtLine(node, errors.New(`headers takes one "Name: value" a line, and each name once`))
	}
	return nil
}
