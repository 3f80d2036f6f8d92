package redact

import (
	"strings"

	"audit-logger/internal/action"
)

// kind is what a name says about its value. The order is from the least secret to the most.
type kind uint8

const (
	public     kind = iota
	inQuery         // sig, code: secret as a URL parameter with a random value
	doubtful        // key, auth, credentials: secret if the value looks random
	credential      // token, apiKey: made by a machine, so never a small number or a sentence
	password        // password, secret: anything
	authHeader      // a scheme, then a credential
	cookies         // name=value pairs
)

// nameStems has a part of every name that classify does not call public.
const nameStems = "pass pwd _pw psk _pat secret token key auth cred cookie sig code= cvv cvc card " +
	"mnemonic identified pw: pw= access refresh jwt bearer salt seed appid _session"

// maxName bounds the work on one name. Its end is what counts.
const maxName = 96

// classify judges a variable, key, flag or header by the words of its name, last word first.
func classify(name string) kind {
	var buf [maxName]byte
	words := nameWords{name: behind(name, len(name), maxName), buf: buf[:]}
	last := words.pop()
	for isQualifier(last) && words.name != "" {
		last = words.pop()
	}
	before := words.pop()
	if k := classifyEnd(before, last, !lower.any(name)); k != public || describesSecret(last) {
		return k
	}
	if k := classifyForeign(name); k != public {
		return k
	}
	// TOKEN_GITHUB, passwordForAdmin.
	for ; len(before) > 0; before = words.pop() {
		switch string(before) {
		case "token", "secret", "secrets", "password", "apikey":
			return doubtful
		case "key":
			if isSecretKey(words.pop()) {
				return doubtful
			}
		}
	}
	return public
}

// nameWords splits a name at punctuation, digits and changes of case, from its end.
type nameWords struct {
	name string
	buf  []byte
}

// pop returns the last word in lower case, or nothing when there is none.
func (w *nameWords) pop() []byte {
	end := len(w.name)
	for end > 0 && !letter.has(w.name, end-1) {
		end--
	}
	start := lower.back(w.name, end)
	if start == end {
		start = upper.back(w.name, end)
	} else if upper.has(w.name, start-1) {
		start--
	}
	for i := start; i < end; i++ {
		w.buf[i] = w.name[i] | 0x20
	}
	w.name = w.name[:start]
	return w.buf[start:end]
}

func classifyEnd(before, last []byte, capitals bool) kind {
	switch string(before) {
	case "no", "with", "ask", "has", "is", "use", "show", "hide", "require", "requires", "prompt", "allow", "skip",
		"max", "min", "num":
		return public
	}
	switch string(last) {
	case "authorization":
		return authHeader
	case "cookie", "cookies":
		return cookies
	case "pwd", "pw", "psk", "cvv", "cvc", "mnemonic", "passcode", "sshpass", "pgpass", "dbpass", "storepass",
		"keypass", "requirepass", "masterauth":
		return password
	case "pass":
		if capitals && len(before) == 0 || isPassCount(before) {
			return doubtful // a test's verdict, a compiler's pass
		}
		return password
	case "session":
		if capitals && len(before) > 0 { // BW_SESSION unlocks a password manager
			return doubtful
		}
	case "number":
		if string(before) == "card" {
			return password
		}
	case "key":
		return classifyKey(before)
	case "token":
		if isPlainToken(before) || action.NamesObject(string(before)) {
			return public
		}
		return credential
	case "apikey", "accesskey", "secretkey", "privatekey", "privkey", "authkey", "appkey", "presharedkey", "masterkey":
		return credential
	case "keys":
		return min(classifyKey(before), doubtful)
	case "auth", "credential", "credentials", "creds", "secrets", "passwords", "tokens", "apikeys", "pat",
		"access", "refresh", "jwt", "bearer", "salt", "seed": // OpenClaw keeps its OAuth tokens under "access" and "refresh"
		return doubtful
	case "sig", "signature", "code", "appid":
		return inQuery
	}
	for _, suffix := range [...]string{"password", "passwd", "passwort", "passphrase", "secret"} {
		if strings.HasSuffix(string(last), suffix) {
			return password
		}
	}
	if strings.HasSuffix(string(last), "token") {
		return credential
	}
	return public
}

func classifyKey(before []byte) kind {
	if isSecretKey(before) {
		return credential
	}
	if action.NamesObject(string(before)) {
		return public
	}
	switch string(before) {
	case "session", "idempotency", "public", "pub", "publishable", "cache", "partition", "sort", "foreign", "row",
		"project", "issue", "dedupe", "dedup", "thread", "message", "conversation", "route", "host", "site", "lock",
		"item", "s":
		return public
	}
	return doubtful
}

func isSecretKey(before []byte) bool {
	switch string(before) {
	case "api", "secret", "private", "priv", "access", "signing", "encryption", "decryption", "master", "license",
		"auth", "app", "application", "client", "subscription", "shared", "role", "admin", "deploy", "hmac", "jwt",
		"account", "consumer", "unseal", "preshared":
		return true
	}
	return false
}

// isPlainToken reports whether a word before "token" makes it a cursor, a currency, or a unit of a model or a parser.
func isPlainToken(before []byte) bool {
	switch string(before) {
	case "page", "next", "prev", "previous", "continuation", "pagination", "sync", "cancel", "cancellation",
		"idempotency", "progress", "per", "first", "last", "start", "end", "stop", "eos", "bos", "pad", "unk", "sep",
		"cls", "mask", "unexpected", "expected", "from", "to", "base", "quote", "buy", "sell", "input", "output":
		return true
	}
	return false
}

func isPassCount(before []byte) bool {
	switch string(before) {
	case "first", "second", "last", "one", "two", "single", "multi", "render", "by", "must", "should", "to", "proxy",
		"fastcgi", "uwsgi", "low", "high":
		return true
	}
	return false
}

// isQualifier reports whether a last word leaves the meaning to the word before, as in SECRET_KEY_BASE.
func isQualifier(word []byte) bool {
	switch string(word) {
	case "value", "data", "string", "str", "text", "plain", "raw", "hex", "b", "v", "base", "pem", "json", "header",
		"prod", "production", "staging", "dev", "live", "old", "new", "confirm", "confirmation":
		return true
	}
	return false
}

// describesSecret reports whether a last word names a fact about a secret, as in TOKEN_FILE.
func describesSecret(word []byte) bool {
	switch string(word) {
	case "id", "ids", "name", "file", "path", "dir", "url", "uri", "endpoint", "type", "count", "ref", "arn",
		"version", "env", "address", "mint", "symbol", "contract", "in", "out", "budget", "limit", "usage", "at",
		"expiry", "fingerprint", "stdin", "key", "keys", "token", "go", "js", "mjs", "ts", "py", "rs", "md", "txt",
		"yaml", "yml":
		return true
	}
	return false
}
