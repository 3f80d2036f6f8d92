package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"audit-logger/internal/action"
	"audit-logger/internal/host"
	"audit-logger/internal/host/openclaw"
)

// hosts are the programs that can be recorded. The first is the default, and its records carry no "app".
var hosts = []host.Host{openclaw.Host{}}

// site returns the state folder. It is the first host's, and all of them share its log.
func (a *App) site() (host.Site, error) { return openclaw.FindSite(a.stateDir, a.profile, a.Getenv) }

// model returns what actions are made with.
func (a *App) model() *action.Model {
	paths, _ := a.paths() // files can be read without a state folder
	vocabularies := make([]action.Vocabulary, len(hosts))
	for i, h := range hosts {
		vocabularies[i] = h
	}
	return action.NewModel(paths, vocabularies...)
}

// hostFlag is the value of --host.
type hostFlag struct{ host.Host }

func addHostFlag(cmd *cobra.Command) *hostFlag {
	flag := &hostFlag{hosts[0]}
	cmd.Flags().Var(flag, "host", "the program that runs the agent: "+hostNames())
	return flag
}

func hostNames() string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.Name()
	}
	return strings.Join(names, ", ")
}

func (f *hostFlag) String() string { return f.Name() }
func (f *hostFlag) Type() string   { return "name" }

func (f *hostFlag) Set(name string) error {
	for _, h := range hosts {
		if h.Name() == name {
			f.Host = h
			return nil
		}
	}
	return fmt.Errorf("the hosts are: %s", hostNames())
}
