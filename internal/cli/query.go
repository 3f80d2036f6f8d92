package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"audit-logger/internal/jq"
	"audit-logger/internal/plain"
)

func init() { register("query", newQuery) }

type queryFlags struct {
	*readFlags
	jq.Job
	compact, monochrome, exitStatus, follow bool
	fromFile                                string
	strings, values, modules                []string
}

func newQuery(a *App) *cobra.Command {
	f := &queryFlags{}
	cmd := &cobra.Command{
		Use:     "query [FILTER] [FILE…]",
		GroupID: groupRead,
		Short:   "Search the log with a jq filter",
		Long: `Runs a jq filter on each record, oldest first: of the whole log, or of the files and
folders given (- is stdin). A record on which the filter fails is counted, and the run goes on.

A tool call has two records, tool_call and tool_result: select one when you count.`,
		Example: `  audit-logger query 'select(.sender == "1001")' --since 24h
  audit-logger query -r 'select(.event == "tool_call" and .tool == "exec") | .params.command'
  audit-logger query --arg who 1001 'select(.sender == $who) | {ts, event, tool}'
  audit-logger query -n '[inputs | select(.result == "error")] | length'
  audit-logger query --follow 'select(.decision == "deny")'`,
		// jq's --arg takes two values, which the flag parser cannot know.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			a.started, cmd.DisableFlagParsing = false, false
			args, err := joinPairs(args)
			if err == nil {
				err = cmd.ParseFlags(args)
			}
			if err != nil {
				return err
			}
			if help, _ := cmd.Flags().GetBool("help"); help {
				return cmd.Help()
			}
			a.started = true
			return a.query(cmd, f)
		},
	}
	f.readFlags = addReadFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&f.Raw, "raw-output", "r", false, "print strings without quotes")
	flags.BoolVarP(&f.Join, "join-output", "j", false, "as -r, and without a newline after each result")
	flags.BoolVarP(&f.compact, "compact-output", "c", false, "one line for each result, as in a pipe")
	flags.BoolVar(&f.Pretty, "pretty", false, "indent results, as on a terminal")
	flags.BoolVarP(&f.Colour, "color-output", "C", false, "colour results, as on a terminal")
	flags.BoolVarP(&f.monochrome, "monochrome-output", "M", false, "do not colour results")
	flags.BoolVarP(&f.SortKeys, "sort-keys", "S", false, "sort the keys of every object")
	flags.BoolVarP(&f.Slurp, "slurp", "s", false, "run the filter once, on an array of all the records")
	flags.BoolVarP(&f.NullInput, "null-input", "n", false, "run the filter once, on null: inputs gives the records")
	flags.BoolVarP(&f.exitStatus, "exit-status", "e", false, "exit 1 if the last result is false or null, or there is none")
	flags.StringArrayVar(&f.strings, "arg", nil, "set $name to a string, given as `name value`")
	flags.StringArrayVar(&f.values, "argjson", nil, "set $name to a JSON value, given as `name value`")
	flags.StringVarP(&f.fromFile, "from-file", "f", "", "read the filter from this `file`")
	flags.StringArrayVarP(&f.modules, "library-path", "L", nil, "import and include modules from this `folder`")
	flags.IntVar(&f.Limit, "limit", 0, "stop after `N` results")
	flags.BoolVar(&f.follow, "follow", false, "at the end, wait for new records")
	return cmd
}

// joinPairs makes one argument of "--arg name value". No argument can hold the NUL that divides it.
func joinPairs(args []string) ([]string, error) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if args[i] != "--arg" && args[i] != "--argjson" {
			continue
		}
		if i+2 >= len(args) {
			return nil, fmt.Errorf("%s takes a name and a value, as in: %[1]s who 1001", args[i])
		}
		args = slices.Concat(args[:i], []string{args[i] + "=" + args[i+1] + "\x00" + args[i+2]}, args[i+3:])
	}
	return args, nil
}

func (a *App) query(cmd *cobra.Command, f *queryFlags) error {
	if f.Limit < 1 && cmd.Flags().Changed("limit") {
		return errors.New("--limit must be 1 or more")
	}
	if f.follow && f.Slurp {
		return errors.New("--slurp waits for the end, and --follow has none: use -n with `foreach inputs`")
	}
	filter, files, err := a.queryFilter(f, cmd.Flags().Args())
	if err != nil {
		return err
	}
	source, err := a.source(f.readFlags, files)
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	if source.Follow = f.follow; f.follow {
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
	}
	f.Terminal, f.Raw = isTerminal(a.Stdout), f.Raw || f.Join
	f.Pretty = (f.Pretty || f.Terminal) && !f.compact
	f.Colour = (f.Colour || a.colour()) && !f.monochrome
	// The collector paces itself by the live heap, which streaming keeps so small that it
	// would run all the time. These pages count as live, but are never touched.
	ballast := make([]byte, 16<<20)
	if !f.Slurp && !f.NullInput { // nothing accumulates, so very long lines need not double the heap
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(88 << 20))
	}
	sum, err := filter.Print(ctx, source, a.Stdout, f.Job)
	runtime.KeepAlive(ballast)
	if sum.Failed > 0 {
		a.note("the filter failed on %s of %s, first at %s: %s",
			plain.Number(sum.Failed), plain.Count(sum.Records, "record"), sum.FailedAt, plain.Clip(sum.Failure, 300))
	}
	if halt, ok := errors.AsType[*jq.Halt](err); ok {
		fmt.Fprintln(a.Stderr, strings.TrimSuffix(halt.Message, "\n"))
		if halt.Code == 0 || halt.Code == int(ExitUsage) {
			return ExitCode(halt.Code)
		}
		return ExitFinding
	}
	switch {
	case err != nil:
		return err
	case sum.Failed > 0 && sum.Failed == sum.Records, sum.Records == 0 && a.damagedLines > 0 && f.since+f.until == "":
		return ExitUsage
	case f.exitStatus && !sum.LastTrue:
		return ExitFinding
	}
	return nil
}

// queryFilter compiles the filter, and returns the arguments that are files.
func (a *App) queryFilter(f *queryFlags, args []string) (*jq.Filter, []string, error) {
	text := "."
	if f.fromFile != "" {
		saved, err := os.ReadFile(f.fromFile)
		if err != nil {
			return nil, nil, fmt.Errorf("-f names the filter's file (--follow waits for records): %w", err)
		}
		text = string(plain.Decode(saved))
	} else if len(args) > 0 && !namesLog(args[0]) {
		text, args = args[0], args[1:]
	}
	options := []jq.Option{jq.WithEnviron(os.Environ), jq.WithStream(a.Stderr)}
	if len(f.modules) > 0 {
		options = append(options, jq.WithModules(f.modules...))
	}
	named := map[string]any{}
	for i, pair := range slices.Concat(f.strings, f.values) {
		name, given, ok := strings.Cut(pair, "\x00")
		if named[name] = given; !ok {
			return nil, nil, errors.New("--arg and --argjson take a name and a value, as in: --arg who 1001")
		}
		if i >= len(f.strings) {
			var err error
			if named[name], err = jq.DecodeValue([]byte(given)); err != nil {
				return nil, nil, fmt.Errorf("--argjson %s: %q is not JSON: --arg takes a plain string", name, given)
			}
		}
		options = append(options, jq.WithVariable(name, named[name]))
	}
	options = append(options, jq.WithVariable("ARGS", map[string]any{"named": named, "positional": []any{}}))
	filter, err := jq.Compile(text, options...)
	if _, statErr := os.Stat(text); err != nil && statErr == nil && f.fromFile == "" {
		filter, err = jq.Compile(".")
		args = append([]string{text}, args...)
	}
	return filter, args, err
}

// namesLog reports whether an argument can only be meant as a file, whether or not it exists.
// Any other is a filter if it compiles, so that "." and "length" never depend on the working folder.
func namesLog(arg string) bool {
	if strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../") {
		return true
	}
	return arg == "-" || !strings.ContainsAny(arg, ` |"(`) && (strings.HasSuffix(arg, ".jsonl") || strings.HasSuffix(arg, ".jsonl.gz"))
}
