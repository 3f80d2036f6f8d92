package flow

import (
	"slices"
	"strings"
)

// These tell a look at how a store of secrets is laid out from a look at what it holds.

// picksOnlyLabels reports a jq filter that ends in fields which describe a login, such as its provider.
func picksOnlyLabels(filter string) bool {
	last := filter[strings.LastIndexByte(filter, '|')+1:]
	isSeparator := func(r rune) bool { return strings.ContainsRune(` ,{}()"\`, r) }
	picked := 0
	for word := range strings.FieldsFuncSeq(last, isSeparator) {
		field := word[strings.LastIndexByte(word, '.')+1:]
		switch {
		case strings.HasSuffix(word, ":"): // what it is called in the output
		case isLabel(field), (word == "key" || word == ".key") && strings.Contains(filter, "to_entries"):
			picked++
		default:
			return false
		}
	}
	return picked > 0 && !strings.Contains(filter, "=") && strings.Count(filter, "{") == strings.Count(last, "{")
}

func isLabel(field string) bool {
	switch field {
	case "provider", "type", "mode", "expires", "email", "version", "usageStats", "lastGood", "lastUsed", "order",
		"errorCount", "cooldownUntil":
		return true
	}
	return false
}

// mayShowSecrets reports SQL that names a table or column of secrets, or copies the whole database.
func mayShowSecrets(query string) bool {
	return containsAny(strings.ToLower(query), "auth", "secret", "token", "credential", "key", "identit", "pair", "passw",
		"config", "store", "state", "kv", "dump", "backup", "clone", "save", "recover", "vacuum", "dbpage", "read", "${")
}

// printsOnlyNames reports code whose every print is of the keys of something.
func printsOnlyNames(code string) bool {
	prints := 0
	isEnd := func(r rune) bool { return r == ';' || r == '\n' }
	for statement := range strings.FieldsFuncSeq(code, isEnd) {
		if !containsAny(statement, "print", "console.", "stdout", "stderr") {
			continue
		}
		if !containsAny(statement, ".keys(") || containsAny(statement, ",", "+", " for ", ".map(") {
			return false
		}
		prints++
	}
	return prints > 0
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
