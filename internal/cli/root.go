// Package cli is the command line: flags, help, output and exit codes. It holds no logic.
package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"audit-logger/internal/plain"
)

// Version is set when a release is built.
var Version = "dev"

// ExitCode is an error that only sets the exit code: the command has said all there is to say.
type ExitCode int

// The exit codes besides 0. Any other error is printed, and exits with ExitUsage.
const (
	ExitFinding ExitCode = 1
	ExitUsage   ExitCode = 2
)

func (c ExitCode) Error() string { return fmt.Sprintf("exit %d", int(c)) }

// The groups of commands in the help.
const (
	groupSetUp = "Set up"
	groupRead  = "Read"
	groupJudge = "Judge"
	groupProve = "Prove"
	groupKeep  = "Keep"
)

type entry struct {
	name  string
	build func(*App) *cobra.Command
}

var commands []entry

// register adds a command, from its file's init. Only the command that runs is built.
func register(name string, build func(*App) *cobra.Command) {
	commands = append(commands, entry{name, build})
}

// Run runs one command line and returns its exit code.
func (a *App) Run(ctx context.Context, args []string) int {
	root := a.root(args)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	a.finishReading()
	if a.written != nil {
		a.leaveStamper(*a.written)
	}
	if code, ok := errors.AsType[ExitCode](err); ok {
		return int(code)
	}
	if err == nil || errors.Is(err, syscall.EPIPE) {
		return 0
	}
	fmt.Fprintf(a.Stderr, "audit-logger: %s\n", plain.Block(err.Error()))
	if !a.started {
		fmt.Fprintf(a.Stderr, "See `%s --help`.\n", cmd.CommandPath())
	}
	return a.failureCode(args)
}

func (a *App) root(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "audit-logger",
		Short: "The flight recorder for OpenClaw agents",
		Long: "Records what an OpenClaw agent does in a signed log, and tells you what it did,\n" +
			"who caused it, whether it was dangerous, and that the record is unchanged.",
		Example: `  audit-logger query --actions -r 'select(.tool == "exec") | .params.command'
  audit-logger install
  audit-logger review
  audit-logger verify`,
		Version:          Version,
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	flags := root.PersistentFlags()
	flags.StringVar(&a.stateDir, "state-dir", "", "OpenClaw's state `folder` (default: as OpenClaw finds it)")
	flags.StringVar(&a.profile, "profile", "", "OpenClaw profile `name`")
	for _, title := range []string{groupSetUp, groupRead, groupJudge, groupProve, groupKeep} {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	}
	root.SetCompletionCommandGroupID(groupSetUp)

	wanted := commands
	for len(args) > 2 && (args[0] == "--state-dir" || args[0] == "--profile") {
		args = args[2:]
	}
	if i := slices.IndexFunc(commands, func(e entry) bool { return len(args) > 0 && e.name == args[0] }); i >= 0 {
		wanted = commands[i : i+1]
	}
	for _, e := range wanted {
		root.AddCommand(e.build(a))
	}
	return root
}
