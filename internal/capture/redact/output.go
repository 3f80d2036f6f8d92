package redact

import (
	"path"
	"strings"

	"audit-logger/internal/action"
	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/log/record"
)

// Output is Text for what a tool gave back. The action says whether that is a secret, whatever it looks like.
func (r *Redactor) Output(s string, limit int, a *action.Action) string {
	if s == "" {
		return ""
	}
	return r.within(s, limit, outputMode(a))
}

// The marks of data on its way through a command line.
const (
	allSecret  shell.Marks = 1 << iota // every value in it is a secret
	someSecret                         // it has secrets among other values
	unrelated                          // it is anything else
)

// outputMode returns how an action's output is to be read.
func outputMode(a *action.Action) mode {
	request := a.Request()
	shown := toolShows(a.Tool, request)
	for _, script := range request.Scripts {
		if script.Language != "sh" {
			shown |= codeShows(script.Text)
		} else if !script.Scheduled {
			shown |= scriptShows(script)
		}
	}
	failed := a.First.Result != "" && a.First.Result != record.Success
	switch {
	case shown == allSecret && !failed:
		return modeAllSecret
	case shown&(allSecret|someSecret) != 0:
		return modeSomeSecret
	}
	return modeText
}

// toolShows returns what a call shows without running anything.
func toolShows(tool string, request *action.Request) (shown shell.Marks) {
	for _, e := range request.Effects {
		switch {
		case e.Kind == action.Read:
			shown |= fileHolds(e.Target)
		case e.Kind == action.Change && strings.HasPrefix(e.Target, "secret:") && e.Text == "get":
			shown |= allSecret
		}
	}
	if !request.Outside {
		return shown
	}
	switch k := classify(tool); {
	case k == password: // get_secret_value
		return shown | allSecret
	case k >= doubtful: // list_api_keys
		return shown | someSecret
	}
	return shown
}

// codeShows returns what inline code may print.
func codeShows(code string) shell.Marks {
	for _, sign := range [...]string{"os.environ", "process.env", "getenv(", "keyring.get", "get_secret", "ENV["} {
		if strings.Contains(code, sign) {
			return someSecret
		}
	}
	return unrelated
}

// scriptShows returns the marks of all that a command line prints. What goes into a variable, a file
// or another program's arguments is not printed, unless that program passes it on.
func scriptShows(script action.Script) (shown shell.Marks) {
	shell.Walk(script.Text, shell.Resolve("", script.Dir), func(c *shell.Command) shell.Marks {
		printed := commandPrints(c)
		if !c.Captured && !isSilent(c) {
			shown |= printed
		}
		return printed
	})
	return shown
}

// isSilent reports the commands that print nothing of their own when they work.
func isSilent(c *shell.Command) bool {
	switch c.Name {
	case "=", "<", ">", ">>", "<>", "cd", "true", ":", "source", ".", "unset", "test", "[", "sleep":
		return true
	}
	return false
}

// isFilter reports the commands that pass on what they are given, or a part of it.
func isFilter(c *shell.Command) bool {
	switch c.Name {
	case "<", "=", "export", "cat", "bat", "less", "more", "tee", "head", "tail", "sort", "uniq", "cut", "tr", "rev",
		"sed", "awk", "grep", "egrep", "rg", "jq", "yq", "base64", "xxd", "strings", "column", "nl", "diff", "fold":
		return true
	}
	return false
}

func commandPrints(c *shell.Command) shell.Marks {
	if printed := programPrints(c); printed != 0 {
		return printed
	}
	given := c.Inputs()
	for _, file := range c.Reads {
		given |= fileHolds(file)
	}
	switch {
	case c.Name == "echo" || c.Name == "printf":
		for _, arg := range c.Args {
			given |= variablesHold(arg.Text)
		}
		return given
	case isFilter(c):
		return given
	case isSilent(c) || c.Wraps || c.Language == "sh": // what it starts is reported too
		return 0
	case c.Language != "" && given&(allSecret|someSecret) != 0:
		return someSecret
	case c.Language != "":
		return codeShows(c.Code.Text)
	}
	return unrelated
}

// variablesHold judges a word by the names of the variables in it, whose values the walk does not know.
func variablesHold(word string) (held shell.Marks) {
	for rest := word; ; {
		_, rest, _ = strings.Cut(rest, "${")
		name, _, found := strings.Cut(rest, "}")
		if !found {
			return held
		}
		if marks := nameHolds(name); marks != 0 && word == "${"+name+"}" {
			return marks
		} else if marks != 0 {
			held = someSecret
		}
	}
}

// nameHolds judges the name of a variable, a setting or a file.
func nameHolds(name string) shell.Marks {
	switch k := classify(name); {
	case name == "PWD" || name == "OLDPWD" || k < doubtful:
		return 0
	case k == doubtful:
		return someSecret
	}
	return allSecret
}

// fileHolds judges a file by its path.
func fileHolds(file string) shell.Marks {
	name := path.Base(file)
	if name == "passwd" || strings.Contains(name, "example") || strings.Contains(name, "sample") {
		return unrelated
	}
	extension := path.Ext(name)
	if extension == ".token" || strings.Contains(file, "/run/secrets/") {
		return allSecret
	}
	var held shell.Marks
	switch extension {
	case "", name, ".txt": // token, .vault-token, password.txt
		held = nameHolds(strings.TrimSuffix(name, ".txt"))
	case ".json", ".yaml", ".yml", ".toml", ".ini", ".csv", ".conf", ".properties", ".xml":
		folder := path.Base(path.Dir(file))
		if nameHolds(strings.TrimSuffix(name, extension)) != 0 || folder == "credentials" || folder == "secrets" {
			held = someSecret
		}
	}
	switch {
	case held != 0:
		return held
	case name == "openclaw.json" || name == "auth-profiles.json" || place.Of(place.Key(file)).Has(place.HoldsTokens):
		return someSecret
	}
	return unrelated
}
