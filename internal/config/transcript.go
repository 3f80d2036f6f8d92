package config

import "errors"

// Transcript is the "transcript" section.
type Transcript struct {
	Dir string `yaml:"dir"`
}

func (t *Transcript) validate(c *Config) error {
	if t.Dir != "" && len(c.EncryptTo) > 0 {
		return errors.New("transcript.dir would store in the clear what encrypt_to hides: remove one, and render transcripts with `transcript --identity`")
	}
	return nil
}
