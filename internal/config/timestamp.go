package config

import (
	"errors"
)

// Timestamp is the "timestamp" section: the RFC 3161 authority that co-signs the log.
type Timestamp struct {
	URL string `yaml:"url"`
	// Certificate is a PEM file with the authority's chain.
	Certificate string `yaml:"certificate"`
}

func (t *Timestamp) validate() error {
	if t.URL == "" && t.Certificate == "" {
		return nil
	}
	if _, err := ParseEndpoint(t.URL); err != nil {
		return errors.New("timestamp.url is not an http or https URL")
	}
	if t.Certificate == "" {
		return errors.New("timestamp.certificate is missing: name a PEM file with the authority's certificate chain")
	}
	return nil
}

// NeedsCompanion reports whether there is work for a process beside the recorder.
func (c *Config) NeedsCompanion() bool { return c.Ship.Endpoint != "" || c.Timestamp.URL != "" }
