package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// Transcript is the "transcript" section.
type Transcript struct {
	// Dir switches live transcripts on.
	Dir string `yaml:"dir"`
	// File is a template with {date}, and perhaps {channel} and {agent}.
	File string `yaml:"file"`
	// Channels gives a channel another name, or a template of its own.
	Channels  map[string]string `yaml:"channels"`
	User      string            `yaml:"user"`
	Assistant string            `yaml:"assistant"`
	// MaxReply is in characters. Nil is the default, and 0 is no limit.
	MaxReply *int `yaml:"max_reply"`
	// Scheduled includes cron and heartbeat turns.
	Scheduled bool `yaml:"scheduled"`
	// Usage adds a line with the model and its tokens.
	Usage bool `yaml:"usage"`
}

func (t *Transcript) validate(c *Config) error {
	if t.Dir != "" && len(c.EncryptTo) > 0 {
		return errors.New("transcript.dir would store in the clear what encrypt_to hides: remove one, and render transcripts with `transcript --identity`")
	}
	if t.MaxReply != nil && *t.MaxReply < 0 {
		return errors.New("transcript.max_reply cannot be negative: 0 is no limit")
	}
	for channel, name := range t.Channels {
		if IsTemplate(name) {
			if err := checkTemplate("transcript.channels."+channel, name); err != nil {
				return err
			}
		}
	}
	if t.File == "" {
		return nil
	}
	return checkTemplate("transcript.file", t.File)
}

// IsTemplate reports whether a value of transcript.channels is a whole file name template.
func IsTemplate(name string) bool { return strings.Contains(name, "{") }

func checkTemplate(key, template string) error {
	sample := strings.NewReplacer("{date}", "x", "{channel}", "x", "{agent}", "x").Replace(template)
	switch {
	case strings.ContainsAny(sample, "{}"):
		return fmt.Errorf("%s: %q may use only {date}, {channel} and {agent}", key, template)
	case !strings.Contains(template, "{date}"):
		return fmt.Errorf("%s: %q needs {date}, because a file holds one day", key, template)
	case !filepath.IsLocal(sample) || strings.Contains(sample, "..") || strings.HasSuffix(sample, "/"):
		return fmt.Errorf("%s: %q must name a file inside transcript.dir", key, template)
	}
	return nil
}
