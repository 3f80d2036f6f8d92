package record

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"testing"
)

// FuzzSplit holds Split, which takes shortcuts for speed, to a plain reading of the same framing.
func FuzzSplit(f *testing.F) {
	e := &Envelope{Seq: 41, TS: "2027-01-02T11:32:01.450Z", Event: ToolCall, Tool: `g,"sig":"`}
	for _, c := range []Content{{}, {Text: "hello"}, {Params: map[string]any{"a": 1, "sig": "x"}}} {
		line := sealed(f, e, c)
		f.Add(line)
		f.Add(line[:len(line)-2])
		f.Add(append(bytes.Clone(line), line...))
	}
	f.Add([]byte(Opening + `1,"sig":"`))
	// Each byte is one character, as in the log.
	latin := func(b []byte) string {
		runes := make([]rune, len(b))
		for i, c := range b {
			runes[i] = rune(c)
		}
		return string(runes)
	}
	front := regexp.MustCompile(`(?s)^\{"v":1,"seq":([1-9][0-9]{0,14}),"ts":"(.{24})","event":"([^"]+)".*,"log":"(.{32})","key":"(.{32})","prev":"(.{64})"(?:,"digest":"(.{64})")?$`)
	back := regexp.MustCompile(`(?s)^(.{128})"(?:,("salt":".*))?\}$`)

	f.Fuzz(func(t *testing.T, line []byte) {
		l, err := Split(line)
		before, after, _ := bytes.Cut(line, []byte(sigMark))
		a, b := front.FindStringSubmatch(latin(before)), back.FindStringSubmatch(latin(after))
		framed := a != nil && b != nil && (a[7] != "" || b[2] == "")
		if framed != (err == nil) {
			t.Fatalf("framed: %v, but Split says %v", framed, err)
		}
		if err != nil {
			return
		}
		want := slices.Concat(a[1:], b[1:])
		for i, got := range [][]byte{strconv.AppendInt(nil, l.Seq, 10), l.TS, l.Event, l.Log, l.Key, l.Prev, l.Digest, l.Sig, l.Content} {
			if latin(got) != want[i] {
				t.Errorf("part %d is %q, want %q", i, got, want[i])
			}
		}
		if head, err := Split(l.Head()); err != nil || head.Hash() != l.Hash() || head.Content != nil {
			t.Errorf("without its content the line is another: %v", err)
		}
		_, public := testSigner()
		var decoded Envelope
		_ = decoded.DecodeFields(l.Fields())
		if l.SignedBy(public) && (decoded.Seq != e.Seq || decoded.Tool != e.Tool) {
			t.Error("a changed envelope has a good signature")
		}
	})
}
