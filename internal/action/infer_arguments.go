package action

import (
	"maps"
	"slices"
	"strings"
)

// role is what an argument of an unknown tool stands for.
type role uint8

const (
	other      role = iota
	prose           // text for people, which may mention anything
	secret          // never a target, since targets are shown
	origin          // who it comes from
	address         // a recipient, whatever the tool does
	party           // a person or a channel: a recipient only if the tool sends or adds
	link            // a URL
	file            // a path on this machine
	newFile         // the same, to be written
	identifier      // of an object in a service
	title           // an object's name
)

// argument is one string or number from anywhere in a call's arguments.
type argument struct {
	name  string // in snake case
	value string
	role  role
}

// argumentsOf flattens a call's arguments, and gives each its role.
func argumentsOf(params Params) (all []argument) {
	inService := params.Text("repo", "repository", "bucket", "projectId", "driveId") != ""
	var walk func(name string, inherited role, value any)
	walk = func(name string, inherited role, value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, inner := range slices.Sorted(maps.Keys(value)) {
				walk(SnakeCase(inner), roleByName(name), value[inner])
			}
		case []any:
			for _, item := range value {
				walk(name, inherited, item)
			}
		default:
			a := argument{name: name, value: strings.TrimSpace(scalarText(value))}
			if a.value == "" {
				return
			}
			a.role = roleOf(a, inherited)
			if inService && a.role == file && !isLocalPath(a.value) {
				a.role = identifier
			}
			all = append(all, a.split()...)
		}
	}
	walk("", other, map[string]any(params))
	return all
}

// split parts a list of addresses that is written as one string.
func (a argument) split() (parts []argument) {
	if a.role != address || !strings.Contains(a.value, "@") {
		return []argument{a}
	}
	for word := range strings.FieldsFuncSeq(a.value, func(r rune) bool { return strings.ContainsRune(",;<> \n", r) }) {
		if strings.Contains(word, "@") {
			parts = append(parts, argument{a.name, word, address})
		}
	}
	return parts
}

// roleOf weighs an argument's name, the shape of its value, and the role of the object that holds it.
func roleOf(a argument, holder role) role {
	named := roleByName(a.name)
	isDestination := named == newFile || a.name == "to" || a.name == "destination" || a.name == "target"
	switch {
	case named == prose || named == secret || named == origin && !isLocalPath(a.value):
		return named
	case holder == origin:
		return origin
	case isURL(a.value):
		return link
	case isLocalPath(a.value) && isDestination:
		return newFile
	case isLocalPath(a.value) && named != link:
		return file
	case named != identifier && IsAddress(a.value):
		return address
	case (holder == address || holder == party) && (a.name == "id" || a.name == "login"):
		return holder
	}
	return named
}

// roleByName reads a name in snake case.
func roleByName(name string) role {
	words := strings.Split(name, "_")
	first, last := singular(words[0]), singular(words[len(words)-1])
	if first == "from" || first == "sender" || first == "source" && last != "path" && last != "url" {
		return origin
	}
	if len(words) > 1 && slices.Contains([]string{"id", "name", "number"}, last) {
		// A channel_id is a channel, and a file_id is no path.
		if owner := roleByWord(singular(words[len(words)-2])); owner == address || owner == party {
			return owner
		}
	}
	if len(words) > 1 && (last == "token" || last == "key") {
		if NamesObject(words[len(words)-2]) {
			return identifier
		}
		return secret
	}
	if last == "path" && slices.Contains([]string{"output", "out", "dest", "destination", "save", "new"}, first) {
		return newFile
	}
	if first == "to" && last != "date" && last != "time" || first == "recipient" {
		return address
	}
	return roleByWord(last)
}

// NamesObject reports whether a word before "token" or "key" makes it the id of an object, as in doc_token.
func NamesObject(word string) bool {
	switch word {
	case "doc", "docx", "document", "file", "folder", "obj", "object", "wiki", "sheet", "spreadsheet", "table", "record",
		"block", "image", "media", "space", "parent", "whiteboard", "minute", "issue", "project":
		return true
	}
	return false
}

// roleByWord knows the last word of a name, without a final s.
func roleByWord(word string) role {
	switch word {
	case "body", "text", "content", "message", "description", "comment", "note", "html", "markdown", "caption", "query",
		"prompt", "memo", "reason", "sql", "command", "code", "script", "pattern":
		return prose
	case "password", "passphrase", "secret", "token", "pin", "authorization":
		return secret
	case "to", "cc", "bcc", "recipient", "receiver", "payee", "beneficiary", "destination", "iban", "participant",
		"attendee", "invitee", "guest", "phone", "wallet":
		return address
	case "user", "username", "member", "channel", "chat", "room", "conversation", "contact", "assignee", "reviewer",
		"collaborator", "account", "customer", "handle", "group", "jid", "target":
		return party
	case "url", "uri", "link", "href", "endpoint", "webhook", "website":
		return link
	case "path", "filepath", "attachment", "directory", "dir":
		return file
	case "id", "uuid", "key", "number", "sha", "arn", "slug":
		return identifier
	case "name", "title", "filename", "subject", "summary", "branch", "repo", "table", "bucket":
		return title
	}
	return other
}

func isURL(value string) bool {
	lower := strings.ToLower(value)
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(lower, prefix) }
	return slices.ContainsFunc([]string{"http://", "https://", "www."}, hasPrefix) && !strings.ContainsAny(value, " \n")
}

func isLocalPath(value string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(value, prefix) }
	onDrive := len(value) > 2 && value[1:3] == `:\`
	isPath := onDrive || slices.ContainsFunc([]string{"/", "~/", "./", "../", "file://"}, hasPrefix)
	return isPath && !strings.Contains(value, "\n")
}

// IsAddress reports whether a value has the shape of a mail address, an account or a phone number.
func IsAddress(value string) bool { return isEmail(value) || isAccount(value) || isPhone(value) }

func isEmail(value string) bool {
	user, domain, _ := strings.Cut(value, "@")
	return user != "" && strings.Contains(domain, ".") && !strings.ContainsAny(value, " \n/:")
}

// isAccount knows an IBAN and an Ethereum address.
func isAccount(value string) bool {
	if digits, isHex := strings.CutPrefix(value, "0x"); isHex {
		return len(digits) == 40 && strings.Trim(digits, "0123456789abcdefABCDEF") == ""
	}
	if len(value) < 15 || len(value) > 34 || !isUpper(value[0]) || !isUpper(value[1]) {
		return false
	}
	return strings.Trim(value[2:4], "0123456789") == "" && strings.Trim(value[len(value)-6:], "0123456789") == ""
}

func isPhone(value string) bool {
	return len(value) >= 8 && len(value) <= 20 && value[0] == '+' && strings.Trim(value[1:], "0123456789 -()") == ""
}
