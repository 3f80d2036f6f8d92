// Package config reads config.yaml, and says where our files lie.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"filippo.io/age"
	"go.yaml.in/yaml/v3"

	"audit-logger/internal/log/record"
)

// Config is config.yaml. Its zero value is the default.
type Config struct {
	Content Content `yaml:"content"`
	Agents  map[string]struct {
		Content Content `yaml:"content"`
	} `yaml:"agents"`
	Redact struct {
		Patterns List[Pattern] `yaml:"patterns"`
	} `yaml:"redact"`
	EncryptTo  List[Recipient] `yaml:"encrypt_to"`
	Retention  Retention       `yaml:"retention"`
	Compress   bool            `yaml:"compress"`
	Review     Review          `yaml:"review"`
	Transcript Transcript      `yaml:"transcript"`
	Ship       Ship            `yaml:"ship"`
	Timestamp  Timestamp       `yaml:"timestamp"`

	faults map[Section]error
}

// Load reads the config, under either spelling of path. A missing file is the default config.
//
// A fault in what decides a record's content is an error, and so is one in a
// section that the caller uses. Any other leaves its section empty: see [Config.Fault].
func Load(path string, uses ...Section) (*Config, error) {
	path, err := Find(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &Config{}, nil
	}
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	c, err := parse(text)
	if err != nil {
		c, err = salvage(text, path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, s := range uses {
		if err := c.Fault(s); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Content says how much of what was written is stored. Later values store less.
type Content int

// The values of "content". Unset means Full, or for an agent the general setting.
const (
	Unset Content = iota
	Full
	Tools
	None
)

// ParseContent reads a value of "content".
func ParseContent(s string) (Content, error) {
	for c := Full; c <= None; c++ {
		if strings.EqualFold(s, c.String()) {
			return c, nil
		}
	}
	return Unset, fmt.Errorf("content is full, tools or none, not %q", s)
}

func (c Content) String() string { return [...]string{"full", "full", "tools", "none"}[c] }

// UnmarshalYAML implements yaml.Unmarshaler.
func (c *Content) UnmarshalYAML(node *yaml.Node) (err error) {
	*c, err = ParseContent(node.Value)
	return AtLine(node, err)
}

// ContentFor returns an agent's setting. A record of no known agent may be
// any agent's, so it gets the strictest.
func (c *Config) ContentFor(agent string) Content {
	level := max(c.Content, Full)
	for name, own := range c.Agents {
		if agent == "" {
			level = max(level, own.Content)
		} else if strings.EqualFold(name, agent) && own.Content != Unset {
			return own.Content
		}
	}
	return level
}

// Pattern is a regular expression that compiles.
type Pattern string

// UnmarshalYAML implements yaml.Unmarshaler.
func (p *Pattern) UnmarshalYAML(node *yaml.Node) error {
	if err := node.Decode((*string)(p)); err != nil {
		return err
	}
	_, err := regexp.Compile(string(*p))
	return AtLine(node, err)
}

// Patterns returns the user's redaction patterns.
func (c *Config) Patterns() (patterns []string) {
	for _, p := range c.Redact.Patterns {
		patterns = append(patterns, string(p))
	}
	return patterns
}

// Recipient is an age public key.
type Recipient struct {
	age.Recipient
	Text string // as it was written
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (r *Recipient) UnmarshalYAML(node *yaml.Node) error {
	parsed, err := age.ParseRecipients(strings.NewReader(node.Value))
	if err != nil || len(parsed) != 1 {
		// The value is not quoted: it may be a private key, pasted by mistake.
		return AtLine(node, errors.New(`not an age recipient: use the "age1…" that age-keygen prints`))
	}
	r.Recipient, r.Text = parsed[0], strings.TrimSpace(node.Value)
	return nil
}

func (c *Config) validateRecipients() error {
	postQuantum := 0
	for _, r := range c.EncryptTo {
		if _, ok := r.Recipient.(*age.HybridRecipient); ok {
			postQuantum++
		}
	}
	if postQuantum > 0 && postQuantum < len(c.EncryptTo) {
		return errors.New("encrypt_to mixes post-quantum (age1pq1…) and classic (age1…) recipients, " +
			"which age refuses: keep one kind")
	}
	return nil
}

// EncodeOwn stores the logger's own content, such as a torn line. It may be any agent's, so the strictest setting applies.
func (c *Config) EncodeOwn(content *record.Content) ([]byte, error) {
	if c.ContentFor("") == None {
		return nil, nil
	}
	return content.Encode(c.Recipients())
}

// Recipients returns those to whom content is encrypted.
func (c *Config) Recipients() (recipients []age.Recipient) {
	for _, r := range c.EncryptTo {
		recipients = append(recipients, r.Recipient)
	}
	return recipients
}
