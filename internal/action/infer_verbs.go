package action

import (
	"slices"
	"strings"
)

// intent is what the verb in a tool's name says that it does.
type intent uint8

const (
	unclear intent = iota
	reads
	lists
	saves // it fetches something into a file
	runs
	// Those from here on have effects in a service or on files.
	sends
	shares
	adds
	changes
	deletes
	moves
	copies
)

// verbIntent knows the words that are seldom anything but a verb.
func verbIntent(word string) intent {
	switch word {
	case "get", "read", "fetch", "retrieve", "view", "show", "describe", "lookup", "browse", "navigate", "scrape",
		"crawl", "extract", "inspect", "load", "summarize", "count":
		return reads
	case "list", "ls", "search", "find":
		return lists
	case "download", "export":
		return saves
	case "execute", "exec", "eval", "evaluate":
		return runs
	case "send", "resend", "pay", "publish", "upload", "submit", "notify", "broadcast", "forward", "respond", "withdraw":
		return sends
	case "grant":
		return shares
	case "add", "assign", "subscribe":
		return adds
	case "create", "update", "edit", "modify", "write", "append", "insert", "upsert", "put", "set", "replace", "save",
		"reschedule", "reserve", "buy", "sell", "approve", "reject", "accept", "decline", "enable", "disable", "reset",
		"install", "restore", "restart", "apply", "register", "rotate", "manage", "make", "unsubscribe", "rerun",
		"allocate", "activate", "deactivate", "configure", "reconfigure", "suspend", "promote", "demote", "migrate",
		"revert", "attach", "detach", "authorize", "deny", "renew", "rebalance", "resize", "disarm", "unblock", "unban",
		"unpublish", "overwrite", "encrypt":
		return changes
	case "delete", "remove", "destroy", "erase", "purge", "revoke", "cancel", "terminate", "uninstall", "rm", "unlink",
		"wipe", "kick", "unshare", "truncate", "prune", "evict", "expunge", "deregister":
		return deletes
	case "move", "rename":
		return moves
	case "copy", "duplicate":
		return copies
	}
	return unclear
}

// nounIntent knows the words that are a verb only in a name that has no other: post_message, but not get_post.
func nounIntent(word string) intent {
	switch word {
	case "query", "check", "open", "status", "info", "history", "details":
		return reads
	case "tree", "stat", "glob":
		return lists
	case "run":
		return runs
	case "post", "reply", "invite", "transfer", "wire", "tweet", "dm", "sms", "refund", "charge", "push":
		return sends
	case "share":
		return shares
	case "schedule", "book", "order", "purchase", "place", "change", "patch", "merge", "deploy", "comment", "mark",
		"archive", "close", "start", "stop", "commit", "fork", "store", "draft", "block", "lock", "unlock", "turn",
		"toggle", "scale", "import", "join", "leave", "complete", "transition", "trigger",
		"shutdown", "reboot", "pause", "provision", "upgrade", "downgrade", "rollback", "flash", "checkout", "swap",
		"trade", "stake", "mint", "sign", "mute":
		return changes
	case "drop", "trash", "clear", "ban", "kill", "flush":
		return deletes
	}
	return unclear
}

// intentOf reads a tool's name, and returns also the words for the thing that it acts on.
func intentOf(name []string, params Params) (intent, []string) {
	if changesData(params.Text("sql", "statement")) || isQuery(name) && changesData(params.Text("query")) {
		return changes, []string{"database"}
	}
	// One tool may do many things, and be told which.
	asked := wordsOf(params.Text("action", "operation", "method"))
	found, at := findVerb(name)
	if told, _ := findVerb(asked); told != unclear && (found == unclear || told >= sends && found < sends) {
		found = told
	}
	isRequest := params.Text("method") != "" && params.Text("url") != ""
	if isRequest && found >= sends {
		return sends, nil
	}
	if found == unclear && params.Value("to") != nil && params.Text("body", "message", "text", "amount") != "" {
		found = sends
	}
	return found, thingOf(name, at)
}

// findVerb returns the intent of a name's verb, and where that is, or -1.
func findVerb(name []string) (intent, int) {
	for _, meaning := range [...]func(string) intent{verbIntent, nounIntent} {
		at := slices.IndexFunc(name, func(word string) bool { return meaning(word) != unclear })
		if at < 0 {
			continue
		}
		// In find_and_replace and create_or_update, the verb that does more counts.
		for i := at + 2; i < len(name); i++ {
			joined := name[i-1] == "and" || name[i-1] == "or"
			if joined && max(verbIntent(name[i]), nounIntent(name[i])) >= sends {
				return max(verbIntent(name[i]), nounIntent(name[i])), i
			}
		}
		return meaning(name[at]), at
	}
	return unclear, -1
}

// thingOf returns the words after a name's verb, up to a preposition, or else the word before it.
func thingOf(name []string, verb int) (thing []string) {
	for _, word := range name[verb+1:] {
		isLink := slices.Contains([]string{"to", "from", "in", "on", "by", "with", "for", "as", "a", "an"}, word)
		if isLink && thing != nil {
			break
		}
		if !isLink {
			thing = append(thing, word)
		}
	}
	if thing == nil && verb > 0 {
		return name[verb-1 : verb]
	}
	return thing
}

func isQuery(name []string) bool {
	return slices.Contains(name, "query") || slices.Contains(name, "sql")
}

// changesData reports whether any statement of some SQL does more than read.
func changesData(sql string) bool {
	for statement := range strings.SplitSeq(strings.ToLower(sql), ";") {
		for first := range strings.FieldsSeq(statement) {
			switch first {
			case "insert", "update", "delete", "drop", "alter", "truncate", "create", "grant", "revoke", "merge":
				return true
			}
			break
		}
	}
	return false
}
