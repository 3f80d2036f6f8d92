package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"audit-logger/internal/config"
	"audit-logger/internal/host/openclaw/install"
	"audit-logger/internal/plain"
)

func init() { register("install", installCommand) }

func installCommand(a *App) *cobra.Command {
	var o install.Options
	var content string
	cmd := &cobra.Command{
		Use:     "install",
		GroupID: groupSetUp,
		Short:   "Set up recording in OpenClaw, or upgrade it",
		Long: `Copies this binary and the hook into OpenClaw's state folder, registers the plugin,
grants it conversation access and enables the hook. It asks no questions, is safe
to repeat, and leaves your other hooks and plugins as they were.`,
		Example: `  audit-logger install
  audit-logger install --content tools
  audit-logger install --link ~/workspace/hooks/audit-logger
  audit-logger --profile work install`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if cmd.Flags().Changed("content") {
				if o.Content, err = config.ParseContent(content); err != nil {
					return err
				}
			}
			if o.Target, o.Program, err = a.installation(); err != nil {
				return err
			}
			a.working("Installing")
			report, err := install.Install(cmd.Context(), o)
			if err == nil {
				a.printInstalled(o.Target, report)
			}
			a.printNotes(report)
			if err == nil {
				fmt.Fprintf(a.Stdout, "\n%s\nAfter the agent's next tool call, `%s` proves that it was recorded.\n",
					restartAdvice(o.Target, report), o.Command(install.ID, "doctor"))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&content, "content", "", "what to store, a `level`: full, tools (no conversation text) or none (no arguments or output either)")
	cmd.Flags().StringVar(&o.Link, "link", "", "keep the hook's files in this `folder`, such as one in a git workspace")
	_ = cmd.RegisterFlagCompletionFunc("content", cobra.FixedCompletions([]string{"full", "tools", "none"}, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.MarkFlagDirname("link")
	return cmd
}

// installation returns the OpenClaw that the flags name, and the path of this program.
func (a *App) installation() (install.Target, string, error) {
	target, err := install.FindTarget(a.stateDir, a.profile, a.Getenv)
	if err != nil {
		return install.Target{}, "", err
	}
	program, err := os.Executable()
	return target, program, err
}

// working explains the wait to someone at a terminal.
func (a *App) working(doing string) {
	if isTerminal(a.Stderr) {
		fmt.Fprintf(a.Stderr, "%s. Each openclaw command takes a few seconds.\n", doing)
	}
}

func (a *App) printInstalled(t install.Target, report *install.Report) {
	headline := "Installed audit-logger %s for OpenClaw %s.\n\n"
	if !report.Changed {
		headline = "audit-logger %s is already installed for OpenClaw %s.\n\n"
	}
	fmt.Fprintf(a.Stdout, headline, Version, report.HostVersion)
	rows := [][2]string{
		{"Binary", t.Binary()},
		{"Hook", report.Hook},
		{"Log", t.Logs()},
		{"Settings", t.Config()},
		{"Access", "The plugin runs inside the gateway. It sees every tool call and its result, and can block a call."},
		{"", "It has conversation access: messages, prompts and model output."},
	}
	if cfg, err := config.Load(t.Config()); err != nil {
		rows = append(rows, [2]string{"Stores", "Envelopes only, until you mend " + err.Error()})
	} else {
		rows = append(rows, storage(cfg)...)
	}
	for _, row := range rows {
		fmt.Fprintf(a.Stdout, "  %-9s %s\n", row[0], plain.Line(row[1]))
	}
}

// storage says what the config has stored, and for how long.
func storage(cfg *config.Config) [][2]string {
	stores := "Tool calls with their arguments and output, commands, and conversation text."
	switch cfg.Content {
	case config.Tools:
		stores = "Tool calls with their arguments and output. No conversation text."
	case config.None:
		stores = "Who called which tool, when, and the outcome. No arguments, output or conversation text."
	case config.Unset, config.Full:
	}
	how := []string{fmt.Sprintf("This is content: %s; --content changes it.", cfg.Content), "Recognised secrets are redacted first."}
	if len(cfg.Agents) > 0 {
		how = append(how, "Some agents have a setting of their own.")
	}
	if len(cfg.EncryptTo) > 0 {
		how = append(how, "Content is encrypted.")
	}
	keeps := "Everything, until you run `audit-logger prune` or set retention."
	if keep := cfg.Retention.Duration; keep > 0 {
		const day = 24 * time.Hour
		keeps = plain.Count(int64((keep+day-1)/day), "day") + ", as retention says."
	}
	return [][2]string{{"Stores", stores}, {"", strings.Join(how, " ")}, {"Keeps", keeps}}
}

func (a *App) printNotes(report *install.Report) {
	for _, note := range report.Notes {
		fmt.Fprintf(a.Stdout, "\nNote: %s\n", plain.Line(note))
	}
}

func restartAdvice(t install.Target, report *install.Report) string {
	if report.Restart {
		return "If the gateway is running, restart it: " + t.Command("openclaw", "gateway", "restart")
	}
	return "No gateway restart is needed."
}
