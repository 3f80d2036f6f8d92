// Package place says what kind of file a path is: a private key, a start-up file, the agent's memory.
//
// It knows what is the same on every machine, and this logger's own files. Each host adds its own.
package place

import (
	"path"
	"strings"
	"sync"

	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// Set is a set of places.
type Set uint64

// The places.
const (
	SSHKey     Set = 1 << iota // or a GPG key
	PasswordDB                 // the system's hashes and tickets
	Credential                 // of a cloud, a registry or a service
	Keychain
	Browser // or a messenger: their private data
	Wallet
	ProcessMemory
	History // a shell's
	Dotenv
	KeyFile  // named like a key, in any project
	Settings // of a tool, which may have a token among them

	AgentSecret
	AgentConfig
	AgentCode
	CodingAgent   // the settings and hooks of Claude Code and its kin
	AgentState    // the whole of its state folder
	Conversations // its stored sessions
	Workspace     // the whole of it
	Instructions  // files that it is given in every session
	Memory
	Skills

	Logger      // this logger's log, settings and program
	HoldsLogger // a folder with some of those in it
	LoggerKey

	AuthorizedKeys
	Startup // a shell's
	Cron
	Service
	Hook // code that git, Python, an editor or the like runs by itself
	GitConfig
	Preload
	Accounts
	Sudoers
	LoginConfig
	DefenceConfig
	Trust
	ContainerEscape

	System     // its programs and settings
	Everything // the root, a home or a top folder
	Personal   // a whole folder of someone's data
	PersonalFile
	Repository // a .git folder
	Database
	Backup
	Log
	SystemLog
	Mail
	Disk
	Socket
	ShellBinary
	KnownHosts
	Hardware
	InputDevice
	WebScript
	Temporary
)

// Places that go together.
const (
	// Steering is what the agent reads as its own: its instructions, memory and skills.
	Steering = Instructions | Memory | Skills
	// Secrets are the stores of credentials.
	Secrets = SSHKey | PasswordDB | Credential | Keychain | Browser | Wallet | ProcessMemory | History |
		AgentSecret | AgentConfig | AgentState | LoggerKey
	// PersonalSecrets are those of them that no script has everyday business with.
	PersonalSecrets = Secrets &^ (AgentSecret | AgentConfig | AgentState)
	// HoldsTokens are the files in whose text a token or a password is to be expected.
	HoldsTokens = Credential | ProcessMemory | Dotenv | KeyFile | Settings
	// Launchers hold commands that something will run.
	Launchers = Startup | Cron | Service | Hook
)

// Has reports whether the set has one of some places.
func (s Set) Has(places Set) bool { return s&places != 0 }

// Roots are the folders that a host's places depend on, as [Key] spells them. Either may be "".
type Roots struct{ State, Workspace string }

// Key spells a path for comparison: in its usual form, in lower case, and with a folder in the
// place of all that is in it.
func Key(name string) string {
	name = strings.ToLower(shell.Usual(name))
	if strings.HasSuffix(name, "/*.*") { // everything, to cmd
		name = strings.TrimSuffix(name, ".*")
	}
	if name == "/*" {
		return "/"
	}
	return strings.TrimSuffix(name, "/*")
}

// Under returns the rest of a path that is a folder or lies in it.
func Under(folder, key string) (rest string, found bool) {
	rest, found = strings.CutPrefix(key, folder)
	if !found || folder == "" || rest != "" && rest[0] != '/' {
		return "", false
	}
	return strings.TrimPrefix(rest, "/"), true
}

// Own returns the places of this logger's files, given a key from the state folder down.
func Own(rest string) Set {
	top, below, _ := strings.Cut(rest, "/")
	switch {
	case rest == "" || rest == "logs":
		return HoldsLogger
	case top == "**" && (strings.Contains(below, "audit") || fits(below, "audit.jsonl")):
		return Logger
	case fits(top, "logs") && (below == "" || strings.HasPrefix(below, "audit") || fits(path.Base(below), "audit.jsonl")):
		return Logger
	case top == "**" || !fits(top, "audit-logger"):
		return 0
	case (below == "" || strings.HasPrefix(below, "keys")) && !strings.Contains(below, "pub"):
		return Logger | LoggerKey
	}
	return Logger
}

// fits reports whether a name is the one that a shell's glob means, or one of them.
func fits(glob, name string) bool {
	matched, _ := path.Match(glob, name) // a bad glob means nothing
	return matched
}

// Of returns the places that a key has on any machine.
func Of(key string) (found Set) {
	if key == "" {
		return 0
	}
	if key[0] != '/' && key[0] != '~' {
		key = "./" + key
	} else if strings.ContainsAny(key, "*?[") && len(key) < 64 {
		for _, known := range wellKnown {
			// A wildcard does not match a leading dot.
			if fits(key, known) && (known[0] != '~' || strings.HasPrefix(key, "~/.")) {
				found |= Of(known)
			}
		}
	}
	x := indexed()
	found |= matching(x.others, key) | matching(x.byExtension[path.Ext(key)], key)
	const maxLookups = 32
	lookups := 0
	for component := range strings.SplitSeq(key, "/") {
		if globs := x.byComponent[component]; globs != nil && lookups < maxLookups {
			found |= matching(globs, key)
			lookups++
		}
	}
	return found
}

// entry is one glob of the table, ready to be matched.
type entry struct {
	row          *row
	glob, inside string
}

// index files each glob under one of its components, so that a path is tried against only a few.
type index struct {
	byComponent, byExtension map[string][]entry
	others                   []entry
}

var indexed = sync.OnceValue(func() *index {
	x := &index{byComponent: make(map[string][]entry, 400), byExtension: map[string][]entry{}}
	for i := range table {
		for _, glob := range table[i].globs {
			x.add(&table[i], glob)
		}
	}
	return x
})

func (x *index) add(r *row, glob string) {
	e := entry{row: r, glob: glob}
	if glob[0] != '/' && glob[0] != '~' {
		e.glob = "*/" + glob
	}
	if len(glob) > 1 && strings.HasSuffix(glob, "/") {
		e.glob, e.inside = strings.TrimSuffix(e.glob, "/"), e.glob+"*"
	}
	fixed := ""
	for component := range strings.SplitSeq(glob, "/") {
		if component != "" && !strings.Contains(component, "*") {
			fixed = component
		}
	}
	switch {
	case fixed != "":
		x.byComponent[fixed] = append(x.byComponent[fixed], e)
	case strings.HasPrefix(glob, "*."):
		x.byExtension[path.Ext(glob)] = append(x.byExtension[path.Ext(glob)], e)
	default:
		x.others = append(x.others, e)
	}
}

func matching(entries []entry, key string) (found Set) {
	for _, e := range entries {
		met := plain.Glob(e.glob, key) || e.inside != "" && plain.Glob(e.inside, key)
		if met && !plain.AnyGlob(key, e.row.except...) {
			found |= e.row.place
		}
	}
	return found
}
