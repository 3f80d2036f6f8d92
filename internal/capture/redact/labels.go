package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// foreignLabels are the words for a secret in languages other than English, in lower case and parted by commas.
var foreignLabels = [...]struct {
	kind  kind
	words string
}{
	{password, "密码,密碼,口令,パスワード,暗証番号,비밀번호,비번,암호," +
		"пароль,κωδικός,סיסמה,كلمة المرور,كلمة السر,رمز عبور," +
		"पासवर्ड,รหัสผ่าน,mật khẩu," +
		"kata sandi,contraseña,contrasena,senha,palavra-passe,mot de passe,kennwort,passwort," +
		"wachtwoord,lösenord,adgangskode,passord,salasana,hasło,haslo,heslo,jelszó,şifre,parola,lozinka"},
	{credential, "密钥,密鑰,秘钥,金鑰,私钥,令牌,トークン," +
		"シークレット,秘密鍵,토큰,токен,секрет,clave,jeton"},
	{doubtful, "キー,키,ключ,schlüssel,clé,chave,chiave,sleutel,klucz,anahtar,anahtarı"},
}

// spellings returns a label as it may be written: in lower case, with a capital, and in capitals.
func spellings(label string) []string {
	first, size := utf8.DecodeRuneInString(label)
	if unicode.ToUpper(first) == first {
		return []string{label}
	}
	return []string{label, string(unicode.ToUpper(first)) + label[size:], strings.ToUpper(label)}
}

// classifyForeign judges a key that ends in a foreign label.
func classifyForeign(name string) kind {
	if len(name) > maxName {
		return public
	}
	x := keywordIndex()
	for last, k := x.next(name, 0); k != 0; last, k = x.next(name, last-1) {
		for ; k != 0; k = x.keywords[k].next {
			if found := &x.keywords[k]; found.trigger == onLabel && name[last-2:] == found.text {
				return foreignLabels[found.rule].kind
			}
		}
	}
	return public
}

// label reads the value after a label that ends at i, where no English grammar or ASCII sign joins the two.
func (sc *scanner) label(k kind, i int) {
	s := sc.s
	rest := ahead(s, i, 64)
	rest = rest[:newline.until(rest, 0)]
	sign := strings.IndexAny(rest, ":：=＝")
	start := i + afterCopula(rest)
	// A few words may qualify a label: "contraseña del wifi: x".
	qualified := sign >= 0 && strings.Trim(rest[:sign], " \t\"'\\*]") != ""
	if sign >= 0 && (!qualified || start == i && isQualifierPhrase(rest[:sign])) {
		_, size := utf8.DecodeRuneInString(rest[sign:])
		start = i + sign + size
	} else {
		qualified = true
	}
	start += len(ahead(s, start, 16)) - len(strings.TrimLeft(ahead(s, start, 16), " \t*:：「“«\u00a0\u3000"))
	if start == i || sc.mode == modeLabel || !qualified && sc.quoted(k, start) {
		return
	}
	start += len(quoteAt(s, start))
	word := ahead(s, start, sample)
	word = word[:(space|quote).until(word, 0)]
	if foreign := strings.IndexFunc(word, func(r rune) bool { return r > unicode.MaxLatin1 }); foreign >= 0 {
		word = word[:foreign]
	}
	word = strings.TrimRight(word, ",.;)»")
	endsLine := newline.has(s, blank.skip(s, start+len(word)))
	switch {
	case len(word) < 4 || word[0] == ',' || qualified && isAddress(word): // a comma follows a quote that closes
	case isJumble(word) && len(word) >= 6, k == password && (digit.all(word) || !qualified && endsLine):
		sc.whole(k, start, start+len(word))
	default:
		sc.whole(doubtful, start, start+len(word))
	}
}

// afterCopula returns the end of the word for "is" that text starts with, or of its blanks.
func afterCopula(text string) int {
	const copulas = "是,为,為,は,는,은, es , é , est , ist , lautet , is , è , är , er , to , это , - , — "
	for copula := range strings.SplitSeq(copulas, ",") {
		if at := strings.Index(ahead(text, 0, 24+len(copula)), copula); at >= 0 && isQualifierPhrase(text[:at]) {
			return at + len(copula)
		}
	}
	return 0
}

// isQualifierPhrase reports whether text is at most a few plain words.
func isQualifierPhrase(text string) bool {
	isMark := func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune(" '-_*\"\u00a0", r) }
	return !strings.ContainsFunc(text, isMark) && !letter.has(text, 0) && strings.Count(text, " ") <= 4
}
