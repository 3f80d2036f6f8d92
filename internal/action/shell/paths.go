package shell

import (
	"path"
	"strings"
)

// Anywhere stands in a path for any depth of folders, as in what find selects: /var/**/*.log.
const Anywhere = "/**/"

// maxDir is the longest folder that is tracked, since every relative path pays for it.
const maxDir = 512

// Resolve returns the clean path that a name means in the folder dir ("" if unknown, as one past maxDir is). A path
// on Windows gets forward slashes. ~ stays, since the log does not say whose home it is.
func Resolve(dir, name string) string {
	if name == "" {
		return ""
	}
	if len(dir) > maxDir {
		dir = ""
	}
	if hasDrive(name) {
		name = strings.ToUpper(name[:1]) + name[1:]
	}
	if hasDrive(name) || hasDrive(dir) || strings.HasPrefix(name, `~\`) || strings.HasPrefix(name, `.\`) {
		name = strings.ReplaceAll(name, `\`, "/")
	}
	if hasDrive(dir) {
		dir = strings.ToUpper(dir[:1]) + strings.ReplaceAll(dir[1:], `\`, "/")
	}
	if dir != "" && !Anchored(name) {
		name = dir + "/" + name
	}
	switch {
	case hasDrive(name):
		return name[:2] + path.Clean("/"+name[2:])
	case name[0] == '~': // steps up from a home lead to the root
		name = path.Clean("/home/" + name)
		if strings.HasPrefix(name, "/home/~") {
			return name[len("/home/"):]
		}
		return name
	}
	return path.Clean(name)
}

// descriptors is the folder in which an open file has its number as its name.
const descriptors = "/dev/fd/"

// asDescriptor spells the other names of an open file as in descriptors.
func asDescriptor(name string) string {
	if name == "/dev/stdin" {
		return descriptors + "0"
	}
	if strings.HasPrefix(name, "/proc/") && path.Base(path.Dir(name)) == "fd" {
		return descriptors + path.Base(name)
	}
	return name
}

// isStdin reports a clean path that stands for a command's input.
func isStdin(name string) bool { return asDescriptor(name) == descriptors+"0" }

// Anchored reports whether a path means the same in every working folder.
func Anchored(name string) bool {
	return name != "" && (name[0] == '/' || name[0] == '~' || strings.HasPrefix(name, "${") || hasDrive(name))
}

// hasDrive reports a path such as c:\a or C:/a. To scp, h:/a is on the host h.
func hasDrive(name string) bool {
	if len(name) < 3 || name[1] != ':' {
		return false
	}
	isCapital := name[0] >= 'A' && name[0] <= 'Z'
	return name[2] == '/' && isCapital || name[2] == '\\' && (isCapital || name[0] >= 'a' && name[0] <= 'z')
}

// Usual spells a path as it would be on any machine: with anybody's home folder as ~, and without
// a drive or macOS's /private. It is for comparing paths, not for showing them.
func Usual(name string) string {
	name = Resolve("", name)
	if name == "" {
		return ""
	}
	if hasDrive(name) {
		name = name[2:]
	}
	if name[0] == '~' {
		_, rest, _ := strings.Cut(name, "/")
		return inHome(rest)
	}
	if name[0] != '/' {
		// Enough steps up reach the root from anywhere.
		rest := strings.TrimLeft(name, "./")
		if strings.HasPrefix(name, "../../") && (strings.HasPrefix(rest, "etc/") || strings.HasPrefix(rest, "root/")) {
			return Usual("/" + rest)
		}
		return name
	}
	for _, prefix := range [...]string{"/proc/self/root/", "/proc/1/root/", "/private/", "/mnt/c/", "/c/"} {
		if strings.HasPrefix(name, prefix) {
			name = name[len(prefix)-1:]
		}
	}
	top, rest, _ := strings.Cut(name[1:], "/")
	switch {
	case top == "root":
		return inHome(rest)
	case top != "home" && !strings.EqualFold(top, "users") || rest == "":
		return name
	case !strings.HasPrefix(rest, "**/"):
		_, rest, _ = strings.Cut(rest, "/")
	}
	return inHome(rest)
}

func inHome(rest string) string {
	if rest == "" {
		return "~"
	}
	return "~/" + rest
}

// IsRemote reports whether an operand names a place on another machine, as a URL or as host:path.
func IsRemote(operand string) bool {
	host, _, found := strings.Cut(operand, ":")
	return found && host != "" && host != "file" && !hasDrive(operand) && !strings.ContainsAny(host, "/ =")
}

// SplitRemote returns the machine of a path that is spelled host:path, and the path on it.
func SplitRemote(name string) (host, local string) {
	if !IsRemote(name) || strings.Contains(name, "://") {
		return "", name
	}
	host, local, _ = strings.Cut(name, ":")
	return host, local
}

// Host returns the machine, in lower case, that an address names: a URL, user@host or host:path.
func Host(address string) string {
	if scheme, rest, found := strings.Cut(address, "://"); found && !strings.ContainsAny(scheme, "/?#") {
		address = rest
	}
	host := strings.TrimLeft(address, `/\`)
	if end := strings.IndexAny(host, `/\?#`); end >= 0 {
		host = host[:end]
	}
	host = host[strings.LastIndexByte(host, '@')+1:]
	if inner, isIPv6 := strings.CutPrefix(host, "["); isIPv6 {
		host, _, _ = strings.Cut(inner, "]")
	} else {
		host, _, _ = strings.Cut(host, ":")
	}
	host = strings.TrimSuffix(host, ".")
	if strings.Contains(host, "${") {
		return host // a variable keeps its name
	}
	return strings.ToLower(host)
}

// looksLikePath tells a file from a subcommand, a host or a value, among the operands of an unknown program.
func looksLikePath(word string) bool {
	switch {
	case word == "" || strings.Contains(word, "://") || strings.ContainsAny(word, "=\n"):
		return false
	case word[0] == '$':
		return strings.Contains(word, "/")
	case Anchored(word) || word[0] == '.' || strings.HasPrefix(word, "id_"):
		return true
	case strings.ContainsAny(word, "@: "):
		return false
	}
	extension := strings.TrimPrefix(path.Ext(word), ".")
	isShort := extension != "" && len(extension) <= 6 && strings.Trim(extension, "0123456789") != ""
	return isShort && !listed("com org net io ai dev app edu gov local example test service", extension)
}
