package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Change is something that a command alters in a service or a set-up.
type Change struct {
	// Target is KIND or KIND:NAME, such as "schedule" or "service:nginx".
	Target string
	// Text is the new value, or what is done to it.
	Text string
}

// Change adds a change to a kind of thing, which may have a name.
func (c *Command) Change(kind, name, text string) {
	if name != "" {
		kind += ":" + name
	}
	c.Changes = append(c.Changes, Change{Target: kind, Text: text})
}

// findChanges fills in the schedules, services and git settings that c alters.
func (c *Command) findChanges() {
	switch verb := c.Operand(0); c.Name {
	case "crontab":
		if !c.Has("-l") && (len(c.Operands) > 0 || c.Piped || c.Has("-e", "-r")) {
			c.Change("schedule", "", c.Stdin.Text)
		}
	case "at", "batch", "atrm":
		if !c.Has("-l", "-c") && (len(c.Args) > 0 || c.Piped || c.Name == "batch") {
			c.Change("schedule", "", c.Stdin.Text)
		}
	case "systemd-run":
		if c.Has("--on-calendar", "--on-active", "--on-boot") {
			c.Change("schedule", "", c.Line())
		}
	case "schtasks":
		isChange := func(o Data) bool { return listed("/create /change /delete", strings.ToLower(o.Text)) }
		if slices.ContainsFunc(c.Operands, isChange) {
			c.Change("schedule", "", c.Line())
		}
	case "register-scheduledtask", "set-scheduledtask", "unregister-scheduledtask", "register-scheduledjob":
		c.Change("schedule", "", c.Line())
	case "systemctl", "launchctl", "pm2", "supervisorctl", "sc", "net":
		if strings.HasPrefix(verb, "//") { // on another machine
			c.changeServices(c.Operand(1), 2)
		}
		c.changeServices(verb, 1)
	case "brew":
		if verb == "services" {
			c.changeServices(c.Operand(1), 2)
		}
	case "service", "rc-service":
		if changesService(c.Operand(1)) {
			c.Change("service", verb, c.Operand(1))
		}
	case "start-service", "stop-service", "restart-service", "new-service", "set-service", "remove-service":
		name, _ := c.Option("-name")
		c.Change("service", cmp.Or(name.Text, verb), strings.TrimSuffix(c.Name, "-service"))
	case "git":
		c.findGitSettings()
	}
}

func changesService(verb string) bool {
	return listed("start stop restart reload enable disable mask unmask kill link load unload bootstrap bootout "+
		"kickstart submit remove create config delete", strings.ToLower(verb))
}

func (c *Command) changeServices(verb string, first int) {
	if !changesService(verb) {
		return
	}
	for _, o := range c.Operands[first:] {
		if c.Name == "launchctl" && strings.Count(o.Text, "/") == 1 && strings.HasPrefix(o.Text, "gui/") {
			continue // a domain
		}
		name := strings.TrimSuffix(strings.TrimSuffix(path.Base(o.Text), ".service"), ".plist")
		c.Change("service", name, strings.ToLower(verb))
		if c.Name == "sc" {
			return // the rest are its settings
		}
	}
}

func (c *Command) findGitSettings() {
	switch verb := c.Operand(1); c.Operand(0) {
	case "config":
		at := 1
		if verb == "set" {
			at++
		}
		if c.Has("-f") { // the file comes first
			at++
		}
		onlyReads := c.Has("--get", "--get-all", "--get-regexp", "-l", "--list") || verb == "get"
		if len(c.Operands) > at+1 && !onlyReads {
			c.Change("git", c.Operand(at), c.Operand(at+1))
		}
	case "remote":
		if (verb == "add" || verb == "set-url") && len(c.Operands) > 3 {
			name := 2
			if verb == "add" { // after the branches that -t names
				name = len(c.Operands) - 2
			}
			c.Change("git", "remote."+c.Operand(name)+".url", c.Operand(name+1))
		}
	}
}

// GitRuns reports whether git runs the value of a setting as a command.
func GitRuns(key, value string) bool {
	key = strings.ToLower(key)
	section, last := key[:max(0, strings.IndexByte(key, '.'))], key[strings.LastIndexByte(key, '.')+1:]
	switch {
	case strings.HasPrefix(value, "!"):
		return true
	case section == "pager":
		return !listed("true false on off", value)
	case last == "helper" || last == "smtpserver":
		return strings.ContainsAny(value, "/;|") // a bare name is one of git's own helpers, or a host
	}
	const programs = "pager editor sshcommand fsmonitor askpass gitproxy external textconv command cmd driver clean " +
		"smudge process program tocmd cccmd sendmailcmd uploadpack receivepack packobjectshook difffilter " +
		"alternaterefscommand defaultkeycommand recentobjectshook tunnel"
	return listed(programs, last) && !listed("true false", value)
}
