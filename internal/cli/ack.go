package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"audit-logger/internal/config"
	"audit-logger/internal/host"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/store"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/view/report"
)

func newAck(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ack SEQ... --note TEXT",
		Short: "Sign that you have looked at findings, which closes them",
		Long: `Writes a signed record of who looked at each finding, and when. The finding then leaves
the review and its exit code, and "review --all" still shows it. If it happens again,
that is a new finding, unless you gave --always. Of a record's findings, a SEQ closes the
gravest that is open.

With no SEQ, it lists the acknowledgements that hold for good.`,
		Example: `  audit-logger review ack 60 --note "I asked for it"
  audit-logger review ack 158 --always --note "the nightly backup"
  audit-logger review ack
  audit-logger review ack 158 --undo`,
	}
	read, request, flags := &readFlags{}, review.Request{}, cmd.Flags()
	addIdentityFlag(cmd, read)
	flags.StringVar(&request.Note, "note", "", "what you found, as `text` that stays in the log")
	flags.BoolVar(&request.Always, "always", false, "also quiet the same action, by the same people, in future")
	undo := flags.Bool("undo", false, "take the acknowledgement back")
	asJSON := flags.Bool("json", false, "print lines of JSON")
	cmd.MarkFlagsMutuallyExclusive("always", "undo")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		source, err := a.source(read, nil)
		if err != nil {
			return err
		}
		if len(args) == 0 && request.Note == "" && !*undo {
			return a.listAcks(cmd.Context(), source, *asJSON)
		}
		request.By = localUser()
		request.Seqs, err = parseSeqs(args)
		switch {
		case err != nil:
			return err
		case *undo:
			return a.undoAcks(cmd.Context(), source, request, *asJSON)
		case strings.TrimSpace(request.Note) == "":
			return errors.New(`say what you found, as in: --note "I asked for it"`)
		}
		closed, err := a.acknowledge(cmd.Context(), source, request)
		for _, f := range closed {
			err = cmp.Or(err, a.printFinding(f, a.style(), *asJSON, 0))
		}
		return err
	}
	return cmd
}

func parseSeqs(args []string) (seqs []int64, err error) {
	if len(args) == 0 {
		return nil, errors.New("name a finding by the number that `audit-logger review` shows")
	}
	for _, arg := range args {
		seq, err := strconv.ParseInt(strings.TrimPrefix(arg, "#"), 10, 64)
		if err != nil || seq < 1 {
			return nil, fmt.Errorf("%q is not a record's number", arg)
		}
		seqs = append(seqs, seq)
	}
	return seqs, nil
}

// localUser names whoever runs this program.
func localUser() string {
	name := "unknown"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	machine, _ := os.Hostname()
	return name + "@" + machine
}

// acknowledge closes findings for the command line, the chat and the dashboard alike.
func (a *App) acknowledge(ctx context.Context, source store.Source, request review.Request) ([]*review.Finding, error) {
	o, writer, err := a.signing(source, &request)
	if err != nil {
		return nil, err
	}
	closed, err := review.Acknowledge(ctx, o, writer, request)
	if err != nil {
		return nil, err
	}
	return closed, nil
}

// signing returns what an acknowledgement is written with, and redacts its note.
func (a *App) signing(source store.Source, request *review.Request) (review.Options, *store.Writer, error) {
	paths, cfg, err := a.settings(config.ReviewSection)
	if err != nil {
		return review.Options{}, nil, err
	}
	recorded := append(a.installedHosts(host.Site{Paths: paths}), a.hosts()[0])
	if host.StartedByAgent(recorded, a.Getenv) {
		return review.Options{}, nil, fmt.Errorf("%w, and this is one of its shells", review.ErrByAgent)
	}
	request.Note, err = amend.Reason(cfg, request.Note)
	writer := a.writer(paths)
	writer.Encode = cfg.EncodeOwn
	return review.Options{Model: a.model(), Source: source, State: paths, Config: cfg.Review, Now: time.Now()}, writer, err
}

func (a *App) undoAcks(ctx context.Context, source store.Source, request review.Request, asJSON bool) error {
	_, writer, err := a.signing(source, &request)
	if err != nil {
		return err
	}
	undone, err := review.Undo(ctx, source, writer, request)
	if err != nil {
		return err
	}
	return a.printAcks("Took back: ", undone, asJSON)
}

func (a *App) listAcks(ctx context.Context, source store.Source, asJSON bool) error {
	all, err := review.Acks(ctx, source)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(ack *review.Ack) bool { return !ack.Always })
	if len(all) == 0 {
		a.note("no action has been quieted for good")
	}
	return a.printAcks("", all, asJSON)
}

func (a *App) printAcks(prefix string, acks []*review.Ack, asJSON bool) (err error) {
	for _, ack := range acks {
		if asJSON {
			err = a.printJSON(ack)
		} else {
			_, err = io.WriteString(a.Stdout, prefix+report.Ack(ack, a.style()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
