package record

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	circl "github.com/cloudflare/circl/sign/ed25519"

	"audit-logger/internal/log/search"
)

const (
	// Opening starts every sealed line.
	Opening = `{"v":1,"seq":`
	// MaxLine is the most bytes in a line, without its newline.
	MaxLine = 4 << 20
	// MaxString is the most bytes in an envelope string.
	MaxString = 256

	domain = "audit-logger record v1\n"
	idLen  = 32 // hex digits in "log" and "key"

	sigMark    = `,"sig":"`
	digestMark = `,"digest":"`
	saltMark   = `"salt":"`
)

// Why a line does not split.
var (
	ErrUnsigned = errors.New("not a signed record")
	ErrFraming  = errors.New("malformed signed record")
	ErrObject   = errors.New("not a JSON object")
	errTrailing = errors.New("text after the JSON value")
)

// Hash is a SHA-256 in lower-case hex, as the log writes it.
type Hash [2 * sha256.Size]byte

// Sum hashes b.
func Sum(b []byte) (h Hash) {
	sum := sha256.Sum256(b)
	hex.Encode(h[:], sum[:])
	return h
}

// Zero is the "prev" of a chain's first record.
func Zero() Hash { return Hash(bytes.Repeat([]byte{'0'}, len(Hash{}))) }

func (h Hash) String() string { return string(h[:]) }

// NewID returns 16 random bytes in hex.
func NewID() string {
	var b [idLen / 2]byte
	rand.Read(b[:])
	return hex.EncodeToString(b[:])
}

// Fingerprint names a public key in "key".
func Fingerprint(public ed25519.PublicKey) string { return Sum(public).String()[:idLen] }

// Sign gives the same bytes as ed25519.Sign. CIRCL has its tables compiled in, while the
// standard library builds them in each process, which takes a quarter of the time of one event.
func Sign(private ed25519.PrivateKey, message []byte) []byte {
	return circl.Sign(circl.PrivateKey(private), message)
}

// KeyFromSeed is ed25519.NewKeyFromSeed, without those tables.
func KeyFromSeed(seed []byte) ed25519.PrivateKey {
	return ed25519.PrivateKey(circl.NewKeyFromSeed(seed))
}

// Signer seals the records of one chain with one key.
type Signer struct {
	Log, Key string
	Private  ed25519.PrivateKey
}

// Seal appends the line for e, without a newline. Content is what
// Content.Encode returned, or nil.
func (s Signer) Seal(b []byte, e *Envelope, prev Hash, content []byte) []byte {
	start := len(b)
	b = e.AppendFields(b)
	b = appendField(b, "log", s.Log)
	b = appendField(b, "key", s.Key)
	b = append(append(append(b, `,"prev":"`...), prev[:]...), '"')
	if content != nil {
		digest := Sum(content)
		b = append(append(append(b, digestMark...), digest[:]...), '"')
	}
	// The message is put together in the room that the rest of the line is about to take.
	end := len(b)
	b = append(append(b, domain...), b[start:end]...)
	sig := Sign(s.Private, b[end:])
	b = b[:end]
	b = append(hex.AppendEncode(append(b, sigMark...), sig), '"')
	if content != nil {
		b = append(append(b, ','), content...)
	}
	return append(b, '}')
}

func message(signed []byte) []byte {
	return append(append(make([]byte, 0, len(domain)+len(signed)), domain...), signed...)
}

// Line is a sealed line, split. Its slices point into the line.
type Line struct {
	Seq       int64
	TS, Event []byte

	Log, Key, Prev, Digest, Sig []byte // hex; Digest is nil for a record that never had content

	Envelope []byte // from "{" to the quote that closes "sig"
	Content  []byte // from "salt" to just before the last "}"; nil if there is none
	sealAt   int    // where ,"log": starts
}

// Split checks a line's framing and finds its parts. It checks no hash or signature.
func Split(line []byte) (l Line, err error) {
	rest, ok := bytes.CutPrefix(line, []byte(Opening))
	if !ok {
		return l, ErrUnsigned
	}
	sigAt := sigIndex(line)
	end := sigAt + len(sigMark) + 2*ed25519.SignatureSize + 1
	if sigAt < 0 || end >= len(line) || line[end-1] != '"' || line[len(line)-1] != '}' || len(line) > MaxLine {
		return l, ErrFraming
	}
	l.Envelope, l.Sig = line[:end], line[sigAt+len(sigMark):end-1]

	front := line[:sigAt]
	front, l.Digest = cutLast(front, digestMark, len(Hash{}))
	front, l.Prev = cutLast(front, `,"prev":"`, len(Hash{}))
	front, l.Key = cutLast(front, `,"key":"`, idLen)
	front, l.Log = cutLast(front, `,"log":"`, idLen)
	if l.Prev == nil || l.Key == nil || l.Log == nil {
		return l, ErrFraming
	}
	l.sealAt = len(front)

	if l.Seq, rest = cutSeq(front[len(line)-len(rest):]); l.Seq == 0 {
		return l, ErrFraming
	}
	const tsMark, eventMark = `,"ts":"`, `","event":"`
	const tsEnd = len(tsMark) + len(TimeLayout)
	if len(rest) < tsEnd || string(rest[:len(tsMark)]) != tsMark || !bytes.HasPrefix(rest[tsEnd:], []byte(eventMark)) {
		return l, ErrFraming
	}
	l.TS, rest = rest[len(tsMark):tsEnd], rest[tsEnd+len(eventMark):]
	n := bytes.IndexByte(rest, '"')
	if n <= 0 {
		return l, ErrFraming
	}
	l.Event = rest[:n]

	if tail := line[end : len(line)-1]; len(tail) > 0 {
		if l.Digest == nil || !bytes.HasPrefix(tail, []byte(","+saltMark)) {
			return l, ErrFraming
		}
		l.Content = tail[1:]
	}
	return l, nil
}

// SplitEnvelope is Split for a copy of a line's envelope alone, whatever follows that.
func SplitEnvelope(line []byte) (Line, error) {
	sigAt := sigIndex(line)
	end := sigAt + len(sigMark) + 2*ed25519.SignatureSize + 1
	if sigAt < 0 || end > len(line) {
		return Line{}, ErrFraming
	}
	return Split(append(bytes.Clone(line[:end]), '}'))
}

// sigIndex finds the first sigMark. It searches for the start of it, since every name ends alike.
func sigIndex(line []byte) int {
	for at := 0; ; at++ {
		n := search.Index(line[at:], []byte(sigMark[:len(`,"sig`)]))
		if n < 0 {
			return -1
		}
		if at += n; bytes.HasPrefix(line[at:], []byte(sigMark)) {
			return at
		}
	}
}

// cutLast takes a string member of a fixed size off the end of b, if it is there.
func cutLast(b []byte, mark string, size int) (before, value []byte) {
	at := len(b) - 1 - size - len(mark)
	if at < 0 || b[len(b)-1] != '"' || string(b[at:at+len(mark)]) != mark {
		return b, nil
	}
	return b[:at], b[at+len(mark) : len(b)-1]
}

// cutSeq reads a positive integer of at most 15 digits, which JavaScript and jq hold exactly.
func cutSeq(b []byte) (seq int64, rest []byte) {
	i := 0
	for ; i < len(b) && i < 15 && b[i] >= '0' && b[i] <= '9'; i++ {
		seq = seq*10 + int64(b[i]-'0')
	}
	if i == 0 || b[0] == '0' {
		return 0, b
	}
	return seq, b[i:]
}

// Peek returns the "seq" and "ts" of a line that starts as a sealed one does, or 0 and nil.
func Peek(line []byte) (seq int64, ts []byte) {
	const tsMark = `,"ts":"`
	rest, ok := bytes.CutPrefix(line, []byte(Opening))
	if !ok {
		return 0, nil
	}
	seq, rest = cutSeq(rest)
	const end = len(tsMark) + len(TimeLayout)
	if seq == 0 || len(rest) <= end || string(rest[:len(tsMark)]) != tsMark || rest[end-1] != 'Z' || rest[end] != '"' {
		return 0, nil
	}
	return seq, rest[len(tsMark):end]
}

// Hash is what the next record's "prev" must be.
func (l *Line) Hash() Hash { return Sum(l.Envelope) }

// Fields returns the envelope up to its seal, without a closing brace.
func (l *Line) Fields() []byte { return l.Envelope[:l.sealAt] }

// Head returns a copy of the line without its content: itself a valid line.
func (l *Line) Head() []byte { return append(bytes.Clone(l.Envelope), '}') }

// Detach returns a copy of l, without content, that outlives the reader's buffer.
func (l *Line) Detach() *Line {
	copied, _ := Split(l.Head()) // a head is a valid line
	return &copied
}

// ContentMatches reports whether the content that is present is what was sealed.
func (l *Line) ContentMatches() bool {
	if l.Content == nil {
		return true
	}
	sum := Sum(l.Content)
	return bytes.Equal(sum[:], l.Digest)
}

func (l *Line) message() []byte {
	return message(l.Envelope[:len(l.Envelope)-len(sigMark)-len(l.Sig)-1])
}

// SignedBy reports whether "sig" is public's signature, in lower-case hex.
func (l *Line) SignedBy(public ed25519.PublicKey) bool {
	sig, err := hex.AppendDecode(nil, l.Sig)
	return err == nil && !bytes.ContainsAny(l.Sig, "ABCDEF") && ed25519.Verify(public, l.message(), sig)
}

// SignedWith is SignedBy for the holder of the private key. Ed25519 is
// deterministic, and signing again spares a short-lived process the tables
// that verifying builds.
func (l *Line) SignedWith(private ed25519.PrivateKey) bool {
	return hex.EncodeToString(Sign(private, l.message())) == string(l.Sig)
}
