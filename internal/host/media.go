package host

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strings"
)

// PartsText returns a message's content, which is a string or a list of parts. Media is named, not stored.
func PartsText(content any) string {
	parts, ok := content.([]any)
	if !ok {
		return AsText(content)
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		m, _ := part.(map[string]any)
		p := Object(m)
		note, isMedia := MediaNote(p)
		switch {
		case p["text"] != nil:
			texts[i] = p.Text("text")
		case isMedia:
			texts[i] = note
		default:
			texts[i] = AsText(part)
		}
	}
	return strings.Join(texts, "\n")
}

// MediaNote returns what is stored of a part that is a picture, a sound or a file: its type, size and hash.
func MediaNote(part Object) (note string, isMedia bool) {
	kind := cmp.Or(part.Str("mimeType"), part.Str("media_type"), part.Str("type"))
	// Codex's.
	url := cmp.Or(part.Str("image_url"), part.Str("imageUrl"), part.Obj("image_url").Str("url"))
	if header, data, found := strings.Cut(url, ";base64,"); found && strings.HasPrefix(header, "data:") {
		return describeMedia(header[len("data:"):], data)
	}
	// OpenClaw's and MCP's, then Claude's two, then an MCP resource.
	for _, holder := range [...]Object{part, part.Obj("source"), part.Obj("file"), part.Obj("resource")} {
		if data := cmp.Or(holder.Str("data"), holder.Str("base64"), holder.Str("blob")); data != "" && isMediaPart(part) {
			named := cmp.Or(holder.Str("mimeType"), holder.Str("media_type"), part.Obj("file").Str("type"), kind)
			return describeMedia(named, data)
		}
	}
	// OpenClaw drops the data from what Claude CLI reports.
	if size := part.Int("bytes"); size.Set && part.Flag("omitted").Value {
		return fmt.Sprintf("[%s, %d bytes]", cmp.Or(part.Obj("source").Str("media_type"), kind), size.Value), true
	}
	return "", false
}

func isMediaPart(part Object) bool {
	kinds := []string{"image", "audio", "video", "document", "pdf", "resource"}
	return slices.Contains(kinds, part.Str("type")) || part["mimeType"] != nil
}

// describeMedia returns false for data that is not base64, which may be text that the agent read.
func describeMedia(kind, encoded string) (string, bool) {
	hash := sha256.New()
	decoder := base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(strings.TrimRight(encoded, "=\r\n")))
	size, err := io.Copy(hash, decoder)
	return fmt.Sprintf("[%s, %d bytes, sha256:%x]", kind, size, hash.Sum(nil)), err == nil
}
