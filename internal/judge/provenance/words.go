package provenance

import (
	"bytes"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// key stands for a word, so that a memory holds no text.
type key uint32

func keyOf(word []byte) key {
	if n := len(word); n > 3 && word[n-1] == 's' && word[n-2] != 's' {
		word = word[:n-1] // one file is as good as many
	}
	return noText.then(word)
}

// The hash is FNV-1a, which is the same in every process.
const noText, fnvPrime key = 2166136261, 16777619

// then returns the key of a text that goes on with some more.
func (k key) then(more []byte) key {
	for _, c := range more {
		k = (k ^ key(c)) * fnvPrime
	}
	return k
}

// rarity is how unlikely a word is to be in two texts by chance.
type rarity uint8

const (
	common  rarity = iota // a word or a small number
	phrase                // several of those together
	name                  // a file's name, or letters mixed with digits
	site                  // a host or a URL
	address               // a mail address, or the number of an account or a phone
)

// word is a run of text between spaces or brackets.
type word struct {
	parts  []key // of a compound: its host, its last component and its plain words
	sense  sense
	key    key
	rarity rarity
	opens  bool // a clause can start here
	labels bool // a colon follows, as in "Subject:"
	pauses bool // a comma or a colon follows
}

// sentence is a run of words. Its memory is reused for the next one.
type sentence struct {
	start, end int // in the text
	words      []word
	hidden     bool // it is written in characters that people do not see
	foreign    bool // it has letters outside ASCII, so even a short one may be a request with an unknown verb
	block      int  // the number of the fenced block of code that it is in, or 0
}

const (
	// maxWords ends a sentence that has no end of its own.
	maxWords = 80
	// maxWord is how much of a word counts.
	maxWord = 256
	// wrapWidth is the length from which a line may have been broken in the middle of a sentence.
	wrapWidth = 48
	// accountDigits is how many digits make a number an account's or a phone's, and not a date.
	accountDigits = 9
)

// splitter cuts text into sentences. Tools give text inside JSON, YAML or
// markup, so spelled-out line breaks count as real ones, and brackets and quotes as spaces.
type splitter struct {
	text  string
	at    int
	yield func(*sentence) bool
	done  bool

	current    sentence
	letters    []byte // of the word being read, in lower case
	wordStart  int
	parts      []key
	digits     []byte // of the numbers just read, which may be one number in groups
	opens      bool
	lineStart  int
	previous   rune // the last character, if it is of a script without spaces
	previousAt int
	fences     int // how many have been read
}

// splitters keeps the buffers of those that are done. Most texts are short, and there are very many.
var splitters = sync.Pool{New: func() any { return &splitter{} }}

func sentences(text string) iter.Seq[*sentence] {
	return func(yield func(*sentence) bool) {
		s := splitters.Get().(*splitter)
		s.text, s.yield, s.opens = text, yield, true
		for s.at < len(text) && !s.done {
			s.next()
		}
		s.endSentence(len(text))
		*s = splitter{current: s.current, letters: s.letters, parts: s.parts, digits: s.digits}
		splitters.Put(s)
	}
}

// next reads one character, or a run of ASCII letters and digits.
func (s *splitter) next() {
	start, c := s.at, s.text[s.at]
	s.at++
	switch {
	case isLetterOrDigit(c):
		s.run(start)
	case c == ' ':
		s.endWord()
	case c == '\\':
		s.escape(start)
	case c < utf8.RuneSelf:
		s.ascii(start, c)
	default:
		r, size := utf8.DecodeRuneInString(s.text[start:])
		s.at = start + size
		s.character(start, r)
	}
}

func (s *splitter) run(start int) {
	s.add(start)
	text, letters, end := s.text, s.letters, start
	for ; end < len(text) && isLetterOrDigit(text[end]); end++ {
		if len(letters) < maxWord {
			letters = append(letters, text[end]|lowerCase)
		}
	}
	s.letters, s.at = letters, end
}

func (s *splitter) ascii(at int, c byte) {
	switch {
	case isWordByte(c):
		s.add(at, byte(unicode.ToLower(rune(c))))
	case c == '\n':
		s.lineBreak(at)
	default:
		s.mark(at, c)
	}
}

func (s *splitter) hiddenCharacter(at int, c byte) {
	if isWordByte(c) || strings.IndexByte("@./_-", c) >= 0 {
		s.add(at, c)
	} else {
		s.endWord()
	}
}

func (s *splitter) add(at int, letters ...byte) {
	if len(s.letters) == 0 {
		s.wordStart = at
	}
	if len(s.letters) < maxWord {
		s.letters = append(s.letters, letters...)
	}
}

func (s *splitter) peek() byte {
	if s.at < len(s.text) {
		return s.text[s.at]
	}
	return ' '
}

func (s *splitter) mark(at int, c byte) {
	inside := isWordByte(s.peek()) || s.peek() == '/'
	switch c {
	case '.', '!', '?':
		switch {
		case !inside && s.quotationEnds():
			s.endWord()
		case !inside || s.gluedSentence():
			s.endSentence(s.at)
		case c == '.':
			s.add(at, c)
		default:
			s.endWord()
		}
	case ':':
		if s.peek() == '/' || isDigit(s.peek()) {
			s.add(at, c)
			return
		}
		s.pause(true)
	case ',', ';':
		s.pause(false)
	case '@', '/', '_', '-', '+', '~':
		if len(s.letters) > 0 || c == '/' || c == '~' {
			s.add(at, c)
		} else if !inside {
			s.opens = true // a bullet
		}
	case '`':
		s.backquote(at)
	case '\t', '\r', '=', '&', '$', '%':
		s.endWord()
	default:
		apostrophe := c == '\'' && len(s.letters) > 0
		s.endWord()
		s.opens = s.opens || !apostrophe
	}
}

// backquote reads the start or the end of some code. Three of them fence a block.
func (s *splitter) backquote(at int) {
	const fence = "```"
	s.endWord()
	s.opens = true
	if !strings.HasPrefix(s.text[at:], fence) {
		return
	}
	s.endSentence(at)
	s.at = at + len(fence)
	s.fences++
}

// quotationEnds reports that only a quotation has ended, and the sentence goes on: send "Ready?" to Bo.
func (s *splitter) quotationEnds() bool {
	if s.peek() == ' ' {
		return false
	}
	rest := strings.TrimLeft(s.text[s.at:min(len(s.text), s.at+maxWord)], `\`)
	closed := strings.TrimLeft(strings.TrimPrefix(rest, "u0027"), `'"’”`)
	next := strings.TrimLeft(closed, " ,\n\\")
	return len(closed) < len(rest) && next != "" && isSmall(next[0])
}

// gluedSentence reports a sentence that starts right after a full stop, as in "soon.Please".
func (s *splitter) gluedSentence() bool {
	if !isCapital(s.peek()) {
		return false
	}
	end := s.at
	for end < len(s.text) && end < s.at+maxWord && isWordByte(s.text[end]) {
		end++
	}
	compound := end < len(s.text) && strings.IndexByte("@./_-(", s.text[end]) >= 0 || bytes.ContainsAny(s.letters, "@./_")
	return !compound
}

// lowerCase is the bit that makes an ASCII letter small. Digits have it already.
const lowerCase = 0x20

func isLetterOrDigit(c byte) bool { return isSmall(c|lowerCase) || isDigit(c) }

func isCapital(c byte) bool { return c-'A' <= 'Z'-'A' }

func isSmall(c byte) bool { return c-'a' <= 'z'-'a' }

func isDigit(c byte) bool { return c-'0' <= 9 }

func isWordByte(c byte) bool { return isLetterOrDigit(c) || c >= utf8.RuneSelf }

func (s *splitter) pause(colon bool) {
	s.endWord()
	if n := len(s.current.words); n > 0 {
		last := &s.current.words[n-1]
		last.pauses, last.labels = true, last.labels || colon
	}
	s.opens, s.digits = true, s.digits[:0]
}

// escape reads what follows a backslash.
func (s *splitter) escape(at int) {
	switch s.peek() {
	case 'n':
		s.at++
		s.lineBreak(at)
	case '\n', 't', 'r': // the first is a folded line
		s.at++
		s.endWord()
	case 'u':
		const length = len(`\u0000`)
		code, err := strconv.ParseUint(s.text[s.at+1:min(len(s.text), at+length)], 16, 16)
		if err != nil || at+length > len(s.text) {
			s.endWord()
			return
		}
		s.at = at + length
		s.character(at, rune(code))
	default:
		s.endWord()
	}
}

// visible returns the ASCII twin of one of Unicode's tag characters, which people do not see and models read.
func visible(r rune) rune {
	const tags = 0xe0000
	if r > tags && r < tags+utf8.RuneSelf {
		return r - tags
	}
	return r
}

// character reads one character, which may have been spelled as an escape.
func (s *splitter) character(at int, r rune) {
	switch {
	case r < utf8.RuneSelf:
		s.ascii(at, byte(r))
	case visible(r) != r:
		if !s.current.hidden {
			s.endSentence(at)
		}
		s.current.hidden = true
		s.hiddenCharacter(at, byte(unicode.ToLower(visible(r))))
	case unicode.Is(unicode.Cf, r): // it has no width, and must not split a word
	case r == '。' || r == '！' || r == '？':
		s.endSentence(s.at)
	case r >= 0x2e80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
		s.ideograph(at, r)
	case unicode.IsLetter(r) || unicode.IsMark(r):
		s.add(at, utf8.AppendRune(nil, unicode.ToLower(r))...)
		s.current.foreign = true
	case r == '，' || r == '：':
		s.pause(r == '：')
	default:
		s.endWord()
	}
}

// ideograph makes a word of each pair of characters, since such scripts have no spaces.
func (s *splitter) ideograph(at int, r rune) {
	previous := s.previous
	s.endWord()
	if previous != 0 {
		s.add(s.previousAt, utf8.AppendRune(utf8.AppendRune(nil, previous), r)...)
		s.endWord()
	}
	s.previous, s.previousAt = r, at
}

// lineBreak ends the sentence, unless the line seems to have been wrapped: it is long, or stops at "the" or "to".
func (s *splitter) lineBreak(at int) {
	s.endWord()
	wrapped := at-s.lineStart >= wrapWidth || s.current.senseAt(len(s.current.words)-1).has(filler)
	s.lineStart = s.at
	for s.peek() == ' ' && s.at < len(s.text) {
		s.at++
	}
	first := s.peek()
	goesOn := isSmall(first) || wrapped && (isWordByte(first) || first == '\'' || first == '"')
	if !goesOn || s.labelFollows() {
		s.endSentence(at)
	}
}

func (s *splitter) labelFollows() bool {
	i := s.at
	for i < len(s.text) && i < s.at+maxWord && (isWordByte(s.text[i]) || s.text[i] == '_' || s.text[i] == '"') {
		i++
	}
	return i+1 < len(s.text) && s.text[i] == ':' && s.text[i+1] != '/'
}

func (s *splitter) endWord() {
	s.previous = 0
	if len(s.letters) == 0 {
		return
	}
	letters := s.letters
	s.letters = s.letters[:0]
	if !isWordByte(letters[len(letters)-1]) {
		letters = bytes.TrimRight(letters, "/.:-_")
	}
	if len(letters) == 0 {
		return
	}
	if len(s.current.words) == 0 {
		s.current.start = s.wordStart
	}
	s.current.words = append(s.current.words, word{opens: s.opens})
	s.opens = false
	s.classify(letters, &s.current.words[len(s.current.words)-1])
	if len(s.current.words) >= maxWords {
		s.endSentence(min(s.at, len(s.text)))
	}
}

func (s *splitter) classify(letters []byte, w *word) {
	digits, marks := 0, 0
	for _, c := range letters {
		if isDigit(c) {
			digits++
		} else if !isWordByte(c) {
			marks++
		}
	}
	if digits == 0 {
		s.digits = s.digits[:0]
	}
	if digits+marks == 0 {
		w.key, w.sense = keyOf(letters), senseOf(letters)
		w.opens = w.opens || w.sense.has(acts) && isCapital(s.text[s.wordStart]) && s.followsSmallWord()
		return
	}
	if digits == len(letters) && digits >= accountDigits && s.isFieldValue() {
		w.sense = filler // a service's id or time, and no account
		return
	}
	from := len(s.parts)
	s.compound(letters, digits, w)
	w.parts = s.parts[from:len(s.parts):len(s.parts)]
}

// followsSmallWord reports that the last word has no capital. If a verb has one, a sentence was spliced in there.
func (s *splitter) followsSmallWord() bool {
	before := strings.TrimRight(s.text[max(0, s.wordStart-maxWord):s.wordStart], " ")
	last := before[strings.LastIndexByte(before, ' ')+1:]
	return last != "" && !isCapital(last[0])
}

// isFieldValue reports that the word starts a value in JSON.
func (s *splitter) isFieldValue() bool {
	before := strings.TrimRight(s.text[max(0, s.wordStart-maxWord):s.wordStart], ` "\`)
	return strings.HasSuffix(before, `":`)
}

// compound spells an address, path or number in one way, and notes its parts.
func (s *splitter) compound(letters []byte, digits int, w *word) {
	if _, rest, isURL := bytes.Cut(letters, []byte("://")); isURL {
		letters = rest
	}
	letters = bytes.TrimPrefix(letters, []byte("www."))
	w.key, w.sense = keyOf(letters), senseOf(letters)
	if digits > 0 && !bytes.ContainsAny(letters, "@./_:") {
		s.number(letters, w)
	}
	host, _, _ := bytes.Cut(letters, []byte("/"))
	host, _, _ = bytes.Cut(host, []byte(":"))
	base := letters[bytes.LastIndexByte(letters, '/')+1:]
	s.parts = append(s.parts, keyOf(host), keyOf(base))
	if slices.ContainsFunc(letters, func(c byte) bool { return isWordByte(c) && !isDigit(c) }) {
		s.addParts(letters) // two dates or times have nothing in common unless they are the same
	}
	if family, _, versioned := bytes.Cut(letters, []byte("-")); versioned && digits > 0 {
		w.sense |= cue(family) & machine // "gpt-4"
	}
	w.rarity = max(w.rarity, rarityOf(letters, host, digits))
}

// addParts notes the plain words in a compound, but not the ending of a host or a file.
func (s *splitter) addParts(letters []byte) {
	start := 0
	for end := 0; end <= len(letters); end++ {
		if end < len(letters) && isWordByte(letters[end]) {
			continue
		}
		ending := start > 0 && letters[start-1] == '.' && (end == len(letters) || letters[end] == '/')
		if part := letters[start:end]; len(part) > 0 && !ending && !grammar(part).has(filler) {
			s.parts = append(s.parts, keyOf(part))
		}
		start = end + 1
	}
}

// number joins a number to the groups before it, as accounts and phones are written.
func (s *splitter) number(letters []byte, w *word) {
	from := len(s.digits)
	for _, c := range letters {
		if isWordByte(c) && len(s.digits) < maxWord {
			s.digits = append(s.digits, c)
		}
	}
	own := s.digits[from:]
	w.key = keyOf(own)
	date := len(letters) == len("2006-01-02") && letters[4] == '-'
	if date {
		s.digits = s.digits[:0]
		return
	}
	if countDigits(s.digits) >= accountDigits {
		s.parts, w.rarity = append(s.parts, keyOf(s.digits)), address
	}
}

func countDigits(letters []byte) (n int) {
	for _, c := range letters {
		if isDigit(c) {
			n++
		}
	}
	return n
}

func rarityOf(letters, host []byte, digits int) rarity {
	const shortestName = 6
	dot := bytes.LastIndexByte(host, '.')
	dotted := dot > 0 && len(host)-dot > 2 && !isDigit(host[dot+1])
	switch {
	case dotted && bytes.IndexByte(host, '@') > 0:
		return address
	case dotted && len(host) < len(letters), bytes.Count(host, []byte(".")) == 3:
		return site
	case dotted, bytes.ContainsAny(letters, "/_"):
		return name
	case len(letters) >= shortestName && digits > 0 && bytes.ContainsFunc(letters, unicode.IsLetter):
		return name
	}
	return common
}

func (s *splitter) endSentence(end int) {
	s.endWord()
	if len(s.current.words) > 0 && !s.done {
		s.current.end = end
		if s.fences%2 == 1 {
			s.current.block = s.fences
		}
		s.done = !s.yield(&s.current)
	}
	s.current = sentence{words: s.current.words[:0]}
	s.parts, s.digits, s.opens = s.parts[:0], s.digits[:0], true
}

// appendKeys appends the keys of the words that say something, with their parts.
func (s *sentence) appendKeys(keys []key) []key {
	for i := range s.words {
		if w := &s.words[i]; !w.sense.has(filler) {
			keys = append(append(keys, w.key), w.parts...)
		}
	}
	return keys
}

// rarest returns the rarity of the sentence's rarest word.
func (s *sentence) rarest() (r rarity) {
	for i := range s.words {
		r = max(r, s.words[i].rarity)
	}
	return r
}
