package record

import (
	"bytes"
	"crypto/ed25519"
	stdjson "encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"
)

func testSigner() (Signer, ed25519.PublicKey) {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	public := private.Public().(ed25519.PublicKey)
	return Signer{Log: strings.Repeat("a", 32), Key: Fingerprint(public), Private: private}, public
}

func sealed(t testing.TB, e *Envelope, c Content, to ...age.Recipient) []byte {
	t.Helper()
	content, err := c.Encode(to)
	if err != nil {
		t.Fatal(err)
	}
	signer, _ := testSigner()
	return signer.Seal(nil, e, Zero(), content)
}

func TestEveryFieldSurvivesTheLine(t *testing.T) {
	want := Envelope{Seq: 41, TS: "2027-01-02T11:32:01.450Z", Event: ToolResult, ID: "x"}
	for i, name := range fieldOrder {
		switch p := want.field(name).(type) {
		case *string:
			*p = name + `,"sig":"\ <é>` + "\n"
		case *int64:
			*p = int64(i)
		case *Opt[int64]:
			*p = Some(int64(0))
		case *Opt[float64]:
			*p = Some(0.000012)
		case *Opt[bool]:
			*p = Some(false)
		default:
			t.Fatalf("%s has no field", name)
		}
	}
	want.Add("count", 3)
	want.Add("host", "h")
	want.Add("flag", true)
	line := sealed(t, &want, Content{Params: map[string]any{"command": "a && b", "text": "inner"}, Text: `say "hi"`})
	if !stdjson.Valid(line) || !bytes.Contains(line, []byte("a && b")) {
		t.Fatalf("not JSON that grep can search: %s", line)
	}
	var reencoded map[string]any
	if err := stdjson.Unmarshal(line, &reencoded); err != nil {
		t.Fatal(err)
	}
	sorted, _ := stdjson.MarshalIndent(reencoded, "", " ")
	for i, text := range [][]byte{line, sorted} {
		var r Record
		if err := r.Decode(text); err != nil {
			t.Fatal(err)
		}
		if r.Sealed != (i == 0) || r.Param("command") != "a && b" || r.Text() != `say "hi"` || r.Int("count") != 3 {
			t.Errorf("read %+v from %s", r, text)
		}
		r.Facts = want.Facts // their order follows the line's
		if diff := cmp.Diff(want, r.Envelope); diff != "" {
			t.Error(diff)
		}
	}
}

func TestSigningAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for size := range 300 {
		seed, message := make([]byte, ed25519.SeedSize), make([]byte, size*7)
		_, _ = random.Read(seed)
		_, _ = random.Read(message)
		key := ed25519.NewKeyFromSeed(seed)
		if !key.Equal(KeyFromSeed(seed)) || !bytes.Equal(Sign(key, message), ed25519.Sign(key, message)) {
			t.Fatalf("the key or the signature differs for seed %x", seed)
		}
	}
}

func TestNoByteCanChange(t *testing.T) {
	_, public := testSigner()
	holds := func(line []byte) bool {
		l, err := Split(line)
		return err == nil && l.SignedBy(public) && l.ContentMatches()
	}
	line := sealed(t, &Envelope{Seq: 1, TS: "2027-01-02T11:32:01.450Z", Event: ToolCall}, Content{Text: "hello"})
	if !holds(line) {
		t.Fatal("the honest line fails")
	}
	for i := range line {
		for _, bit := range []byte{1, 0x20} {
			changed := bytes.Clone(line)
			if changed[i] ^= bit; holds(changed) {
				t.Errorf("byte %d changed unnoticed: %s", i, changed)
			}
		}
	}
}

func TestEncryptedContent(t *testing.T) {
	identity, _ := age.GenerateX25519Identity()
	stranger, _ := age.GenerateX25519Identity()
	line := sealed(t, &Envelope{Seq: 1, TS: "2027-01-02T11:32:01.450Z", Event: UserMessage}, Content{Text: "private words"}, identity.Recipient())
	l, err := Split(line)
	if err != nil || !l.Encrypted() || !l.ContentMatches() || bytes.Contains(line, []byte("private")) {
		t.Fatalf("%v: %s", err, line)
	}
	if _, err := l.Decrypt([]age.Identity{stranger}); err == nil {
		t.Error("a stranger decrypted it")
	}
	opened, err := l.Decrypt([]age.Identity{identity})
	var r Record
	if err != nil || r.Decode(opened) != nil || r.Text() != "private words" || r.Encrypted() || !stdjson.Valid(opened) {
		t.Errorf("%v: %s", err, opened)
	}
}

func TestLargestContentFitsEncrypted(t *testing.T) {
	identity, _ := age.GenerateX25519Identity()
	e := &Envelope{Seq: 1, TS: "2027-01-02T11:32:01.450Z", Event: ToolCall}
	if line := sealed(t, e, Content{Text: strings.Repeat("x", MaxContent-20)}, identity.Recipient()); len(line) > MaxLine-100<<10 {
		t.Errorf("%d bytes leave no room for the envelope", len(line))
	}
}

func TestShortenKeepsLongIDsApart(t *testing.T) {
	long := strings.Repeat("é", 200)
	a, b := Shorten(long+"a"), Shorten(long+"b")
	if a == b || len(a) > MaxString || !utf8.ValidString(a) || Shorten(a) != a {
		t.Errorf("%q and %q", a, b)
	}
}

func TestOthers(t *testing.T) {
	e := Envelope{Sender: "1"}
	for _, id := range []string{"2", "1", "a,b", "2"} {
		e.AddOther(id)
	}
	if diff := cmp.Diff([]string{"2", "a,b"}, e.Others()); diff != "" {
		t.Error(diff)
	}
	for c := 'a'; c <= 'z'; c++ {
		e.AddOther(strings.Repeat(string(c), 20))
	}
	if len(e.AlsoFrom) > MaxString || !strings.HasSuffix(e.AlsoFrom, ","+Unnamed) {
		t.Errorf("a full list must say that it is: %s", e.AlsoFrom)
	}
}

// FuzzWalk holds Walk and Unmarshal to the standard library's reading of any object.
func FuzzWalk(f *testing.F) {
	for _, seed := range []string{`{}`, ` { "a" : [1,{"}":"\\"}] , "\u0062":"x\"" } `, `{"a":1}x`, `{"a":`, `{"a":"\`, `[1]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got := map[string]stdjson.RawMessage{}
		whole := Walk(text, func(name, value []byte) bool {
			got[string(name)] = value
			return true
		})
		var r Record
		_ = r.Decode(text)
		_, err := Unmarshal(text)
		var want map[string]stdjson.RawMessage
		if !utf8.Valid(text) || stdjson.Unmarshal(text, &want) != nil || want == nil {
			return
		}
		if diff := cmp.Diff(want, got); !whole || diff != "" || err != nil {
			t.Errorf("whole %v, %v: %s", whole, err, diff)
		}
	})
}

func TestOtherSpellingsOfAnInteger(t *testing.T) {
	for spelled, want := range map[string]Opt[int64]{
		`6`: Some[int64](6), `6.0`: Some[int64](6), `"6"`: Some[int64](6), `5.6`: Some[int64](6), `6e0`: Some[int64](6),
		`"six"`: {}, `"NaN"`: {}, `1e300`: {}, `null`: {}, `""`: {},
	} {
		var r Record
		err := r.Decode([]byte(`{"seq":` + spelled + `,"exit_code":` + spelled + `}`))
		if err != nil || r.Seq != want.Value || r.ExitCode != want {
			t.Errorf("%s gave %d and %+v, %v", spelled, r.Seq, r.ExitCode, err)
		}
	}
}
