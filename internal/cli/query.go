package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
	"audit-logger/internal/view/query"
)

func init() { register("query", newQuery) }

type queryFlags struct {
	*readFlags
	query.Job
	query.Arguments
	only                                    *action.Filter
	compact, monochrome, exitStatus, follow bool
	// wordsAfter has the option, --args or --jsonargs, that came before so many words.
	wordsAfter map[int]string
}

func newQuery(a *App) *cobra.Command {
	f := &queryFlags{wordsAfter: map[int]string{}}
	cmd := &cobra.Command{
		Use:     "query [FILTER] [FILE…]",
		GroupID: groupRead,
		Short:   "Search the log with a jq filter",
		Long: `Runs a jq filter on each record, oldest first: of the whole log, of the files and folders
given, or of a pipe. A record on which the filter fails is counted, and the run goes on.

With --actions it runs on what the agent did: one object for each call, with its result and effects.`,
		Example: `  audit-logger query --actions -r 'select(.tool == "exec") | .params.command'
  audit-logger query --actions --sender 1001 --since today '{ts, tool, result, effects}'
  audit-logger query --actions -n '[inputs | select(.result == "error")] | length'
  audit-logger query --grep budget.md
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
	f.readFlags, f.only = addReadFlags(cmd), addFilterFlags(cmd)
	cmd.Flags().BoolVar(&f.Actions, "actions", false, "run the filter on actions, in place of records")
	cmd.Flags().IntVar(&f.Limit, "limit", 0, "stop after `N` results")
	cmd.Flags().BoolVar(&f.follow, "follow", false, "at the end, wait for new records")
	f.addLayoutFlags(cmd)
	f.addFilterInputs(cmd)
	return cmd
}

// addLayoutFlags adds jq's options for output. Of -c, --tab and --indent the last counts, as in jq.
func (f *queryFlags) addLayoutFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	indentBy := func(indent string) {
		f.Indent, f.Pretty, f.compact = record.Some(indent), true, false
	}
	flags.BoolVarP(&f.Raw, "raw-output", "r", false, "print strings without quotes")
	flags.BoolVarP(&f.Join, "join-output", "j", false, "as -r, and without a newline after each result")
	flags.BoolVarP(&f.compact, "compact-output", "c", false, "one line for each result, as in a pipe")
	flags.BoolFunc("tab", "indent results with tabs", func(string) error {
		indentBy("\t")
		return nil
	})
	flags.Func("indent", "indent results with `N` spaces, from 0 to 7", func(given string) error {
		n, err := strconv.Atoi(given)
		if err != nil || n < 0 || n > 7 {
			return errors.New("give a number from 0 to 7")
		}
		indentBy(strings.Repeat(" ", n))
		return nil
	})
	flags.BoolVar(&f.Unbuffered, "unbuffered", false, "print each result at once")
	flags.BoolVar(&f.Pretty, "pretty", false, "indent results, as on a terminal")
	flags.BoolVarP(&f.Colour, "color-output", "C", false, "colour results, as on a terminal")
	flags.BoolVarP(&f.monochrome, "monochrome-output", "M", false, "do not colour results")
	flags.BoolVarP(&f.SortKeys, "sort-keys", "S", false, "sort the keys of every object")
}

// addFilterInputs adds jq's options for what the filter is, and what it is given.
func (f *queryFlags) addFilterInputs(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&f.Slurp, "slurp", "s", false, "run the filter once, on an array of all the records")
	flags.BoolVarP(&f.NullInput, "null-input", "n", false, "run the filter once, on null: inputs gives the records")
	flags.BoolVarP(&f.exitStatus, "exit-status", "e", false, "exit 1 if the last result is false, null or missing")
	flags.StringVarP(&f.FromFile, "from-file", "f", "", "read the filter from this `file`")
	flags.StringArrayVarP(&f.Modules, "library-path", "L", nil, "import and include modules from this `folder`")
	variable := func(option, usage string) {
		flags.Func(option, usage, func(pair string) error {
			name, given, ok := strings.Cut(pair, "\x00")
			if !ok {
				return pairError("--" + option)
			}
			f.Variables = append(f.Variables, query.Variable{Option: option, Name: name, Given: given})
			return nil
		})
	}
	variable(query.Arg, "set $name to a string, given as `name value`")
	variable(query.ArgJSON, "set $name to a JSON value, given as `name value`")
	variable(query.SlurpFile, "set $name to an array of a file's JSON values, given as `name file`")
	variable(query.RawFile, "set $name to a file's text, given as `name file`")
	positional := func(option, usage string) {
		flags.BoolFunc(option, usage, func(string) error {
			f.wordsAfter[flags.NArg()] = option
			return nil
		})
	}
	positional(query.Args, "the arguments after this are strings for $ARGS.positional, not files")
	positional(query.JSONArgs, "the same, for JSON values")
}

// joinPairs makes one argument of "--arg name value". No argument can hold the NUL that divides it.
func joinPairs(args []string) ([]string, error) {
	takePairs := []string{"--" + query.Arg, "--" + query.ArgJSON, "--" + query.SlurpFile, "--" + query.RawFile}
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if !slices.Contains(takePairs, args[i]) {
			continue
		}
		if i+2 >= len(args) {
			return nil, pairError(args[i])
		}
		args = slices.Concat(args[:i], []string{args[i] + "=" + args[i+1] + "\x00" + args[i+2]}, args[i+3:])
	}
	return args, nil
}

func pairError(option string) error {
	return fmt.Errorf("%s takes a name and a value, as in: %[1]s NAME VALUE", option)
}

func (f *queryFlags) check(cmd *cobra.Command) error {
	if f.Limit < 1 && cmd.Flags().Changed("limit") {
		return errors.New("--limit must be 1 or more")
	}
	if f.follow && f.Slurp {
		return errors.New("--slurp waits for the end, and --follow has none: use -n with `foreach inputs`")
	}
	return f.only.Check()
}

func (a *App) query(cmd *cobra.Command, f *queryFlags) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	after := ""
	for i, text := range cmd.Flags().Args() {
		after = cmp.Or(f.wordsAfter[i], after)
		f.Words = append(f.Words, query.Word{Text: text, After: after})
	}
	compiled, err := f.Compile(a.Stderr)
	if err != nil {
		return err
	}
	source, err := a.source(f.readFlags, compiled.Files)
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	source.Follow = f.follow
	if f.follow {
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
	}
	f.Only, f.Model = *f.only, a.model()
	f.Terminal, f.Raw = isTerminal(a.Stdout), f.Raw || f.Join
	f.Pretty = (f.Pretty || f.Terminal) && !f.compact
	f.Colour = (f.Colour || a.colour()) && !f.monochrome
	defer f.TuneCollector()()
	sum, err := query.Print(ctx, compiled.Filter, source, a.Stdout, f.Job)
	if compiled.Doubtful != "" && sum.Inputs == 0 {
		a.note("%s was read as a log; %s", compiled.Doubtful, query.GrepHint(compiled.Doubtful))
	}
	return a.endQuery(f, sum, err)
}

// endQuery reports the filter's failures, and returns the error that gives the exit code.
func (a *App) endQuery(f *queryFlags, sum query.Summary, err error) error {
	if sum.Failed > 0 {
		noun := "record"
		if f.Actions {
			noun = "action"
		}
		a.note("the filter failed on %s of %s, first at %s: %s",
			plain.Number(sum.Failed), plain.Count(sum.Inputs, noun), sum.FailedAt, plain.Clip(sum.Failure, 300))
	}
	if halt, ok := errors.AsType[*query.Halt](err); ok {
		fmt.Fprintln(a.Stderr, strings.TrimSuffix(halt.Message, "\n"))
		if halt.Code == 0 || halt.Code == int(ExitUsage) {
			return ExitCode(halt.Code)
		}
		return ExitFinding
	}
	readsAll := f.since == "" && f.until == "" && f.only.IsZero() && !f.Actions
	switch {
	case err != nil:
		return err
	case sum.Failed > 0 && sum.Failed == sum.Inputs:
		return ExitUsage
	case sum.Inputs == 0 && a.damagedLines > 0 && readsAll:
		return ExitUsage
	case f.exitStatus && !sum.LastTrue:
		return ExitFinding
	}
	return nil
}
