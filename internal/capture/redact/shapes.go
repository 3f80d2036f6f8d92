package redact

import "strings"

// A shape is a family of tokens: a fixed prefix, then a body.
type shape struct {
	prefixes string // separated by spaces
	body     charset
	least    int // shortest body
	check    check
}

// check is the further evidence needed where a prefix also starts ordinary words.
type check uint8

const (
	distinct  check = iota // none
	wordStart              // the prefix starts a word
	generated              // and the body is not made of short words
	mixed                  // and the body has both cases and a digit
	keyID                  // the prefix starts a word, and a secret is issued with the token
	jwt                    // and the body has a second part
)

// Lengths are lower bounds, well under what is issued today: issuers lengthen tokens, and errors quote them cut.
var shapes = [...]shape{
	// AI providers and the search and scraping services that agents use.
	{"sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1-", base64URL, 12, wordStart},
	{"sk- sk_ xai- csk- nvapi- tvly- pcsk_ lsv2_ jina_ tgp_v1_", base64URL, 16, generated},
	{"gsk_ pplx- hf_ api_org_ r8_ fc- apify_api_", alnum, 30, wordStart},
	{"fw_ BSA", base64URL, 22, mixed},
	// Code hosts, CI and package registries.
	{"ghp_ gho_ ghu_ ghr_", alnum, 20, distinct},
	{"ghs_", dotted, 20, generated},
	{"github_pat_", identifier, 20, distinct},
	{"glpat- gldt- glrt- glcbt- glptt- glft- gloas- glagent- glimt- glsoat- glffct- GR1348941", dotted, 20, distinct},
	{"ATATT ATCTT ATBB BBDC-", anyToken, 24, mixed},
	{"CCIPAT_ bkua_ dckr_pat_ dckr_oat_ rubygems_ CLOJARS_ pypi-Ag", base64URL, 24, wordStart},
	{"npm_ AKCp cmVmdGtu", alnum, 32, wordStart},
	// Clouds and hosting.
	{"AKIA ASIA ABIA ACCA", upper | digit, 16, keyID},
	{"ABSK bedrock-api-key- IQoJb3JpZ2lu FwoGZXIvYXdz", base64Std, 60, wordStart},
	{"AIza", base64URL, 30, wordStart},
	{"GOCSPX- ya29. 1//0 HRKU- pscale_tkn_ pscale_pw_ pscale_oauth_ sb_secret_ tskey-", dotted, 20, wordStart},
	{"LTAI AKID GOOG1 rzp_live_ rzp_test_", alnum, 14, keyID},
	{"dop_v1_ doo_v1_ dor_v1_ dapi sbp_ nfp_ pul- rnd_", alnum, 28, wordStart},
	{"fo1_ fm2_ sha256~ glsa_ glc_ sntrys_ sntryu_ dt0c01. NRAK-", anyToken, 24, generated},
	// Secret stores and keys.
	{"hvs. hvb. hvr. dp.st. dp.pt. dp.sa. dp.ct. ops_eyJ", anyToken, 24, generated},
	{"AGE-SECRET-KEY-", upper | digit | dash, 20, distinct},
	// PEM private keys in base64, as Kubernetes keeps them: PKCS #8, RSA, EC and OpenSSH.
	{"LS0tLS1CRUdJTiBQUklWQVRF LS0tLS1CRUdJTiBSU0EgUFJJ", base64Std, 20, distinct},
	{"LS0tLS1CRUdJTiBFQyBQUklW LS0tLS1CRUdJTiBPUEVOU1NI", base64Std, 20, distinct},
	// Chat, mail and work tools.
	{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xoxo- xapp-1-", base64URL, 10, distinct},
	{"syt_ EAA", identifier, 36, mixed},
	{"SG.", dotted, 40, generated},
	{"xkeysib- lin_api_ PMAK- figd_ pat-na1- pat-eu1- CFPAT-", base64URL, 24, wordStart},
	{"ntn_", alnum, 40, wordStart},
	{"secret_", alnum, 40, mixed},
	// Payments.
	{"sk_live_ sk_test_ rk_live_ rk_test_", alnum, 10, wordStart},
	{"whsec_", base64Std, 20, wordStart},
	{"shpat_ shpca_ shppa_ shpss_ sq0atp- sq0csp-", base64URL, 22, wordStart},
	// JSON Web Tokens.
	{"eyJ", dotted, 24, jwt},
	{"ZXlKaGJHY2lP ZXlKMGVYQWlP ZXlKcmFXUWlP", base64Std, 40, wordStart}, // in base64 again, as Kubernetes keeps them
}

// token reads the body of a token whose prefix is s[start:body].
func (sc *scanner) token(sh *shape, start, body int) {
	s := sc.s
	if start < sc.tokenDone || sh.check != distinct && !startsWord(s, start) {
		return
	}
	// Judging by the first bytes alone bounds the cost of a miss.
	sample := ahead(s, body, 128)
	sample = sample[:sh.body.skip(sample, 0)]
	if len(sample) < sh.least {
		return
	}
	ok := true
	switch sh.check {
	case generated:
		ok = longestRun(sample) >= 16 && !dash.has(s, start-1) ||
			isMixed(sample) && (isScrambled(sample) || len(sample) >= 32)
	case mixed:
		ok = isMixed(sample) && isScrambled(sample)
	case jwt:
		ok = strings.Contains(sample, ".") || len(sample) == 128 && sc.isLongJWT(body)
	case keyID:
		ok = sh.body&lower == 0 || digit.any(sample) || isUneven(sample)
	case distinct, wordStart:
	}
	if ok {
		sc.tokenDone = dot.back(s, sh.body.skip(s, body))
		sc.addCertain(start, sc.tokenDone)
	}
	if ok && sh.check == keyID {
		sc.besideKeyID(start, sc.tokenDone)
	}
}

// isLongJWT tells a token with a long header from other JSON in base64, such as a source map.
func (sc *scanner) isLongJWT(body int) bool {
	if base64URL.has(sc.s, body-len("eyJ")-1) {
		return false
	}
	end := base64URL.skip(sc.s, body)
	return strings.HasPrefix(sc.s[end:], ".ey") || end == len(sc.s) && strings.HasPrefix(sc.s[body:], "hbGci")
}

// telegram reads a bot token, which is the bot's number, a colon and about 35 characters.
func (sc *scanner) telegram(colon int) {
	s := sc.s
	start, end := digit.back(s, colon), base64URL.skip(s, colon+1)
	secret := s[colon+1 : end]
	if colon-start < 5 || len(secret) < 30 {
		return
	}
	// Session keys also have numbers between colons, but issued tokens go on with AA.
	alone := startsWord(s, start) && at(s, start-1) != ':' || strings.HasSuffix(s[:start], "bot")
	issued := strings.HasPrefix(secret, "AA") && lower.any(secret)
	if issued || alone && len(secret) <= 46 && isMixed(secret) && isScrambled(secret) {
		sc.addCertain(start, end)
	}
}

// discord reads a bot token: an id in base64, six characters of time and a signature, joined by dots.
func (sc *scanner) discord(firstDot int) {
	s := sc.s
	end := base64URL.skip(s, firstDot+8)
	if end-firstDot-8 < 27 || !base64URL.all(s[firstDot+1:firstDot+7]) {
		return
	}
	start := alnum.back(s, firstDot)
	if at(s, start-1) == '\\' {
		start++
	}
	if n := firstDot - start; n >= 23 && n <= 28 && oneOf(s[start], "MNO") && isScrambled(s[start:end]) {
		sc.addCertain(start, end)
	}
}

// entra reads a Microsoft Entra client secret, whose sign stands after its first four characters.
func (sc *scanner) entra(tildeAt int) {
	start := tildeAt - len("abc8Q")
	rest := ahead(sc.s, tildeAt+1, 36)
	n := (dotted | tilde).skip(rest, 0)
	if start < 0 || n < 31 || n > 35 {
		return
	}
	if digit.has(sc.s, tildeAt-2) && (dotted | tilde).all(sc.s[start:tildeAt]) && startsWord(sc.s, start) {
		sc.addCertain(start, tildeAt+1+n)
	}
}

// bearer reads the credential after "Bearer ", wherever that stands.
func (sc *scanner) bearer(start int) {
	end := dot.back(sc.s, anyToken.skip(sc.s, start))
	if v := sc.s[start:end]; len(v) >= 8 && (digit.any(v) || longestRun(v) >= 20) && !isInert(v) {
		sc.add(start, end)
	}
}

// A webhook's address is its password. The host and the leading ids stay, since they say where data went.
var webhooks = [...]struct {
	marker string
	skip   int // path segments between the marker and the secret
}{
	{"hooks.slack.com/", 3},
	{"discord.com/api/webhooks/", 1},
	{"discordapp.com/api/webhooks/", 1},
	{"/IncomingWebhook/", 0}, // Microsoft Teams
	{"hooks.zapier.com/hooks/catch/", 1},
	{"/open-apis/bot/v2/hook/", 0}, // Feishu and Lark
	{"maker.ifttt.com/trigger/", 3},
}

func (sc *scanner) webhook(skip, start int) {
	for ; skip > 0; skip-- {
		if start = base64URL.skip(sc.s, start) + 1; at(sc.s, start-1) != '/' {
			return
		}
	}
	end := base64URL.skip(sc.s, start)
	if end-start < 6 {
		return
	}
	for n := 0; n < 2 && at(sc.s, end) == '/' && base64URL.has(sc.s, end+1); n++ {
		end = base64URL.skip(sc.s, end+1)
	}
	sc.addCertain(start, end)
}

// urlCredentials reads the user and password after the colon of "://".
func (sc *scanner) urlCredentials(colon int) {
	start := colon + len("://")
	if strings.HasPrefix(sc.s[colon:], `:\/\/`) {
		start += 2
	} else if !strings.HasPrefix(sc.s[colon:], "://") {
		return
	}
	url := ahead(sc.s, start, 16*sample)
	url, _, _ = strings.Cut(url, "://")
	if !strings.Contains(url, "@") {
		return
	}
	url = url[:(space|quote).until(url, 0)]
	sep := strings.IndexAny(url, ":/?#")
	if sep < 0 || url[sep] != ':' {
		// A token may stand in for the user's name.
		if user, _, ok := strings.Cut(url, "@"); ok && (sep < 0 || len(user) < sep) && base64URL.all(user) && isRandom(user) {
			sc.add(start, start+len(user))
		}
		return
	}
	rest := url[sep+1:]
	end := strings.IndexByte(rest, '@')
	// In host:8080/@name the colon starts a port. Hiding that would show the wrong host.
	if end < 0 || oneOf(at(rest, digit.skip(rest, 0)), `/?#\,`) || url[0] == '[' && !strings.HasPrefix(url, Mark) {
		return
	}
	// People leave an @ in a password unescaped, so the last one before the path counts.
	host := rest[end:]
	stops := `/?#,;&|\`
	if !strings.Contains(behind(sc.s, colon, 5), "http") && at(host, base64URL.skip(host, 1)) != '.' {
		stops = `?,;&|\` // and a slash too, in a database's address
	}
	if i := strings.IndexAny(host, stops); i >= 0 {
		host = host[:i]
	}
	end += strings.LastIndexByte(host, '@')
	if user := url[:sep]; base64URL.all(user) && isRandom(user) && isFiller(rest[:end]) {
		sc.add(start, start+sep+1+end)
	} else if !isInert(rest[:end]) {
		sc.add(start+sep+1, start+sep+1+end)
	}
}

// dsn reads the password of user:password@tcp(host), which has no scheme.
func (sc *scanner) dsn(end int) {
	before := behind(sc.s, end, 128)
	before = before[strings.LastIndexAny(before, " \t\n\"'`(/")+1:]
	if _, password, ok := strings.Cut(before, ":"); ok && !isInert(password) {
		sc.add(end-len(password), end)
	}
}
