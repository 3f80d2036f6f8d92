package redact

import "strings"

// pgpass reads the rest of a .pgpass line, host:5432:database:user:password, from the database at i.
func (sc *scanner) pgpass(i int) {
	line := ahead(sc.s, i, sample)
	line = line[:(space|quote).until(line, 0)]
	if fields := strings.SplitN(line, ":", 3); len(fields) == 3 && !digit.all(fields[0]) {
		sc.whole(password, i+len(line)-len(fields[2]), i+len(line))
	}
}

// passwordHash reads a hash of /etc/shadow or .htpasswd, from after its scheme at i.
func (sc *scanner) passwordHash(i int) {
	line, end := ahead(sc.s, i, sample), 0
	for (anyToken.has(line, end) || at(line, end) == '$') && end < len(line) {
		end++
	}
	if last := line[strings.LastIndexByte(line[:end], '$')+1 : end]; len(last) >= 30 && isRandom(last) {
		start := i + end - len(last)
		if sc.mode == modeCommand && followsBcryptCost(sc.s, start-1) {
			start-- // a shell would read $[ as arithmetic
		}
		sc.add(start, i+end)
	}
}
