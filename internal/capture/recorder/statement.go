package recorder

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"audit-logger/internal/config"
	"audit-logger/internal/judge/policy"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// statement is the settings as an envelope holds them, by name. Defaults are left out.
//
// Later versions compare these strings with their own, so a new way to write one reads as a change.
type statement map[string]string

func (s statement) set(name, value string) {
	delete(s, name)
	if value != "" {
		s[name] = record.Shorten(value)
	}
}

func statementOf(e *record.Envelope) statement {
	s := statement{}
	for _, name := range record.SettingNames {
		s.set(name, e.Setting(name))
	}
	return s
}

// unreadable stands for the hash of a policy that cannot be read, and so denies every call.
const unreadable = "unreadable"

// readPolicy returns the policy's text and hash, both empty if there is none.
func readPolicy(path string) (text []byte, hash string) {
	text, err := policy.Read(path)
	switch {
	case errors.Is(err, policy.ErrNone):
		return nil, ""
	case err != nil:
		return nil, unreadable
	}
	return text, record.Sum(text).String()
}

// state returns what an envelope may say of the config. Nothing can erase an envelope, and it is shipped.
func (s *settings) state(tx *store.Tx, paths config.Paths) statement {
	c, stated := s.config, statement{}
	stated.set(record.SettingStores, s.redactor.Label(stores(c)))
	if n := len(c.EncryptTo); n > 0 {
		stated.set(record.SettingEncryption, plain.Count(n, "recipient")+tag(nil, recipients(c)...))
	}
	// Any pattern may spell out the secret that it hides, so none is stored, and a guess cannot be tested.
	if patterns := c.Patterns(); len(patterns) > 0 {
		stated.set(record.SettingRedaction, plain.Count(len(patterns), "pattern")+tag(patternKey(tx, paths), patterns...))
	}
	if kept := c.Retention.Duration; kept > 0 {
		stated.set(record.SettingRetention, strconv.FormatFloat(kept.Hours()/24, 'f', -1, 64)+"d")
	}
	stated.set(record.SettingShipping, shipping(c.Ship))
	stated.set(record.SettingStamping, place(c.Timestamp.URL))
	stated.set(record.SettingReview, reviewing(c.Review))
	stated.set(record.SettingBroken, s.brokenParts())
	return stated
}

// stores gives the general setting and then each agent's that matters, as in "tools, family=none".
func stores(c *config.Config) string {
	var agents []string
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		if own := c.Agents[name].Content; own != config.Unset && own != max(c.Content, config.Full) {
			agents = append(agents, ", "+strings.ToLower(name)+"="+own.String())
		}
	}
	if c.Content <= config.Full && agents == nil {
		return ""
	}
	return c.Content.String() + strings.Join(agents, "")
}

func recipients(c *config.Config) (texts []string) {
	for _, r := range c.EncryptTo {
		texts = append(texts, r.Text)
	}
	return texts
}

// place names a URL's host. Its password, query and even path may be a credential.
func place(url string) string {
	u, err := config.ParseEndpoint(url)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host + tag(nil, u.Path)
}

func shipping(s config.Ship) string {
	text := place(s.Endpoint)
	if text != "" && s.Content {
		text += ", with content"
	}
	return text
}

func reviewing(r config.Review) string {
	if len(r.Rules)+len(r.Silence) == 0 {
		return ""
	}
	counts := plain.Count(len(r.Rules), "rule") + ", " + plain.Count(len(r.Silence), "silence")
	return counts + tag(nil, slices.Concat(reviewRules(r), silences(r))...)
}

func reviewRules(r config.Review) (lines []string) {
	for _, rule := range r.Rules {
		lines = append(lines, fmt.Sprintf("%s (%s) when %s", rule.ID, cmp.Or(rule.Severity, config.Medium), rule.When))
	}
	return lines
}

func silences(r config.Review) (lines []string) {
	for _, s := range r.Silence {
		lines = append(lines, cmp.Or(strings.Join(s.Rule, ", "), "any rule")+" when "+cmp.Or(s.When, "true"))
	}
	return lines
}

func (s *settings) brokenParts() string {
	if s.broken {
		return "config"
	}
	var names []string
	for _, section := range s.config.Faulty() {
		names = append(names, string(section))
	}
	return strings.Join(names, ", ")
}

// tag tells one list of texts from another.
func tag(key []byte, texts ...string) string {
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%q", texts)
	return " #" + hex.EncodeToString(mac.Sum(nil)[:8])
}

// patternKey returns the key of the patterns' tag. It comes from the signing key, and is
// kept so that a rotation does not read as a change. Losing it can at worst make one appear.
func patternKey(tx *store.Tx, paths config.Paths) []byte {
	path := filepath.Join(paths.Keys(), "patterns.salt")
	if key, err := os.ReadFile(path); err == nil && len(key) == sha256.Size {
		return key
	}
	mac := hmac.New(sha256.New, tx.Key().Private.Seed())
	mac.Write([]byte("audit-logger patterns"))
	key := mac.Sum(nil)
	_ = disk.WriteFile(path, key) // it is derived again
	return key
}

// details returns a settings record's content. It is as private as any: a policy names people and places.
func (s *settings) details(policyText []byte) ([]byte, error) {
	text := strings.ToValidUTF8(string(plain.Decode(policyText)), "\ufffd")
	content := record.Content{Text: s.redactor.Text(text, record.MaxText)}
	params := map[string][]string{}
	add := func(name string, lines []string) {
		for _, line := range lines {
			params[name] = append(params[name], s.redactor.Text(line, record.MaxText/len(lines)))
			content.Params = params
		}
	}
	add("encrypt_to", recipients(s.config))
	add("rules", reviewRules(s.config.Review))
	add("silence", silences(s.config.Review))
	return s.config.EncodeOwn(&content)
}
