package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"audit-logger/internal/action"
	"audit-logger/internal/host"
	"audit-logger/internal/host/claudecode"
	"audit-logger/internal/host/codex"
	"audit-logger/internal/host/openclaw"
)

// hosts returns the programs that can be recorded. The first is the default, and its records carry no "app".
func (a *App) hosts() []host.Host {
	return []host.Host{openclaw.Host{}, claudecode.New(a.Getenv), codex.New(a.Getenv)}
}

// installedHosts returns those that are set up in a state folder.
func (a *App) installedHosts(site host.Site) []host.Host {
	return slices.DeleteFunc(a.hosts(), func(h host.Host) bool { return !h.Installed(site) })
}

// site returns the state folder. It is the first host's, and all of them share its log.
func (a *App) site() (host.Site, error) { return openclaw.FindSite(a.stateDir, a.profile, a.Getenv) }

// model returns what actions are made with.
func (a *App) model() *action.Model {
	paths, _ := a.paths() // files can be read without a state folder
	hosts := a.hosts()
	vocabularies := make([]action.Vocabulary, len(hosts))
	for i, h := range hosts {
		vocabularies[i] = h
	}
	return action.NewModel(paths, vocabularies...)
}

// hostFlag is the value of --host.
type hostFlag struct {
	host.Host
	choices []host.Host
}

func (a *App) addHostFlag(cmd *cobra.Command) *hostFlag {
	hosts := a.hosts()
	flag := &hostFlag{hosts[0], hosts}
	cmd.Flags().Var(flag, "host", "the program that runs the agent: "+flag.names())
	return flag
}

func (f *hostFlag) names() string {
	names := make([]string, len(f.choices))
	for i, h := range f.choices {
		names[i] = h.Name()
	}
	return strings.Join(names, ", ")
}

func (f *hostFlag) String() string { return f.Name() }
func (f *hostFlag) Type() string   { return "name" }

func (f *hostFlag) Set(name string) error {
	for _, h := range f.choices {
		if h.Name() == name {
			f.Host = h
			return nil
		}
	}
	return fmt.Errorf("the hosts are: %s", f.names())
}

// failureCode is the exit code after an error. To a coding agent, 2 from its hook means "block the call".
func (a *App) failureCode(args []string) int {
	words := strings.Fields(strings.ReplaceAll(strings.Join(args, " "), "--host=", "--host "))
	at := slices.Index(words, "--host")
	if at < 0 || !slices.Contains(words, "hook") || slices.Index(words[at:], a.hosts()[0].Name()) == 1 {
		return int(ExitUsage)
	}
	return 1
}
