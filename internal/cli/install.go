package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"audit-logger/internal/config"
	"audit-logger/internal/host"
)

func init() { register("install", installCommand) }

func installCommand(a *App) *cobra.Command {
	var content, link string
	cmd := &cobra.Command{
		Use:     "install",
		GroupID: groupSetUp,
		Short:   "Set up recording in OpenClaw, Claude Code or Codex, or upgrade it",
		Long: `Copies this binary and the hook into OpenClaw's state folder, registers the plugin,
grants it conversation access and enables the hook. It asks no questions, is safe
to repeat, and leaves your other hooks and plugins as they were. With --host it
adds hooks to the settings of Claude Code or Codex instead, and needs no OpenClaw.`,
		Example: `  audit-logger install
  audit-logger install --host claude-code
  audit-logger install --content tools
  audit-logger install --link ~/workspace/hooks/audit-logger
  audit-logger --profile work install`,
		Args: cobra.NoArgs,
	}
	chosen := a.addHostFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		o, err := a.installation()
		if err == nil && cmd.Flags().Changed("content") {
			o.Content, err = config.ParseContent(content)
		}
		if err != nil {
			return err
		}
		o.Link = link
		a.working("Installing")
		report, err := chosen.Install(cmd.Context(), o)
		if err != nil {
			report.PrintNotes(a.Stdout)
			return err
		}
		report.PrintInstalled(a.Stdout, o.Site, Version)
		a.offerHistory(chosen.Host, o.Site)
		return nil
	}
	cmd.Flags().StringVar(&content, "content", "",
		"what to store, a `level`: full, tools (no conversation text) or none (no arguments or output either)")
	cmd.Flags().StringVar(&link, "link", "", "keep the hook's files in this `folder`, such as one in a git workspace")
	levels := cobra.FixedCompletions([]string{"full", "tools", "none"}, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("content", levels)
	_ = cmd.MarkFlagDirname("link")
	return cmd
}

// installation returns the state folder that the flags name, and the path of this program.
func (a *App) installation() (host.Installation, error) {
	site, err := a.site()
	if err != nil {
		return host.Installation{}, err
	}
	program, err := os.Executable()
	return host.Installation{Site: site, Program: program}, err
}

// working explains the wait to someone at a terminal.
func (a *App) working(doing string) {
	if isTerminal(a.Stderr) {
		fmt.Fprintf(a.Stderr, "%s. This can take a minute.\n", doing)
	}
}
