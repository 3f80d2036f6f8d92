package record

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
	json "github.com/goccy/go-json"
)

// MaxContent is the most bytes of encoded content that fit in a line, also when encrypted.
const MaxContent = 2800 << 10

// Redacted stands where a secret was.
const Redacted = "[REDACTED]"

// Content is what people, models and tools wrote.
type Content struct {
	Params any    `json:"params,omitempty"`
	Output string `json:"output,omitempty"`
	Error  string `json:"error,omitempty"`
	Text   string `json:"text,omitempty"`
}

// ErrContentSize says that content is over MaxContent.
var ErrContentSize = errors.New("content does not fit in a line")

// IsEmpty reports whether there is nothing to store.
func (c *Content) IsEmpty() bool {
	return c.Params == nil && c.Output == "" && c.Error == "" && c.Text == ""
}

// Encode returns the content's stored bytes, under a fresh salt, or nil if it
// is empty. With recipients, only they can read it.
func (c *Content) Encode(recipients []age.Recipient) ([]byte, error) {
	if c.IsEmpty() {
		return nil, nil
	}
	out := &contentWriter{recipients: recipients}
	err := json.NewEncoder(out).EncodeWithOption(c, json.DisableHTMLEscape())
	return out.stored, err
}

// contentWriter takes the encoder's one write, which spares a copy of its buffer.
type contentWriter struct {
	recipients []age.Recipient
	stored     []byte
}

func (w *contentWriter) Write(line []byte) (n int, err error) {
	w.stored, err = storedForm(bytes.TrimSuffix(line, []byte("\n")), w.recipients)
	return len(line), err
}

// storedForm salts an encoded Content, and encrypts it if there are recipients.
func storedForm(object []byte, recipients []age.Recipient) ([]byte, error) {
	if len(object) > MaxContent {
		return nil, ErrContentSize
	}
	b := make([]byte, 0, encAt+len(object))
	b = append(append(append(b, saltMark...), NewID()...), `",`...)
	if len(recipients) == 0 {
		return append(b, object[1:len(object)-1]...), nil
	}
	var sealed bytes.Buffer
	w, err := age.Encrypt(&sealed, recipients...)
	if err != nil {
		return nil, err
	}
	if _, err := w.Write(object); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return append(base64.StdEncoding.AppendEncode(append(b, encMark...), sealed.Bytes()), '"'), nil
}

const (
	encMark = `"enc":"`
	encAt   = len(saltMark) + idLen + len(`",`)
)

func isEncrypted(content []byte) bool {
	return len(content) > encAt+len(encMark) && string(content[encAt:encAt+len(encMark)]) == encMark
}

// Encrypted reports whether the line's content is encrypted.
func (l *Line) Encrypted() bool { return isEncrypted(l.Content) }

// Decrypt returns an encrypted line with its content in the clear, for
// reading. The result does not verify: the digest covers the stored bytes.
func (l *Line) Decrypt(identities []age.Identity) ([]byte, error) {
	encoded := bytes.NewReader(l.Content[encAt+len(encMark) : len(l.Content)-1])
	r, err := age.Decrypt(base64.NewDecoder(base64.StdEncoding, encoded), identities...)
	if err != nil {
		return nil, err
	}
	object, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	// No verifier sees inside, so the rule that content cannot overrule the envelope is kept here.
	var foreign []byte
	whole := Walk(object, func(name, _ []byte) bool {
		if !isContentName(string(name)) {
			foreign = name
		}
		return foreign == nil
	})
	if !whole || foreign != nil || object[0] != '{' || bytes.ContainsAny(object, "\r\n") {
		return nil, fmt.Errorf("the decrypted content of record %d is malformed", l.Seq)
	}
	line := append(append(bytes.Clone(l.Envelope), ','), l.Content[:encAt]...)
	return append(line, object[1:]...), nil
}

func isContentName(name string) bool {
	switch name {
	case "salt", "enc", "params", "output", "error", "text":
		return true
	}
	return false
}
