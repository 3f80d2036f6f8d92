package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"audit-logger/internal/config"
	"audit-logger/internal/log/store"
	"audit-logger/internal/manage/ship"
)

func init() { register("ship", newShip) }

func newShip(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ship",
		GroupID: groupKeep,
		Short:   "Send the log to an OTLP/HTTP endpoint, so that a copy is out of the agent's reach",
		Long: `Sends the records that the endpoint does not have yet, byte for byte, as OTLP logs.
Only envelopes are sent unless you ask for content. While config.yaml sets
ship.endpoint, the plugin keeps a shipper running and you need not run this.

Headers, certificates, compression and the timeout come from the config's "ship"
section or the OTEL_EXPORTER_OTLP_* variables. It exits 1 if the endpoint fails or
rejects a record; the next run goes on from what it took.`,
		Example: `  audit-logger ship --endpoint http://localhost:4318
  OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer $TOKEN" audit-logger ship --follow
  audit-logger ship --content --from 1`,
		Args: cobra.NoArgs,
	}
	shipper := &ship.Shipper{Note: a.note}
	flags := cmd.Flags()
	endpoint := flags.String("endpoint", "",
		"the receiver's `URL`; without a path, /v1/logs (default: ship.endpoint, then the OTEL variables)")
	content := flags.Bool("content", false, "send arguments, output and messages too, as they are stored")
	flags.BoolVarP(&shipper.Follow, "follow", "f", false, "keep sending new records, and keep retrying")
	flags.Int64Var(&shipper.From, "from", 0, "send again from this `seq` on")
	asJSON := flags.Bool("json", false, "print the result as JSON")
	forPlugin := flags.Bool("until-stdin-closes", false,
		"run for the plugin: for as long as stdin is open and there is work")
	_ = flags.MarkHidden("until-stdin-closes")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if *forPlugin {
			return a.accompany(cmd.Context())
		}
		if flags.Changed("from") && shipper.From < 1 {
			return errors.New("--from takes a seq, and the first is 1")
		}
		if shipper.Paths, err = a.paths(); err != nil {
			return err
		}
		shipper.Settings = func() (*ship.Settings, error) {
			paths, cfg, err := a.settings(config.ShipSection)
			if err != nil {
				return nil, err
			}
			cfg.Ship.Endpoint = cmp.Or(*endpoint, cfg.Ship.Endpoint)
			if flags.Changed("content") {
				cfg.Ship.Content = *content
			}
			return ship.NewSettings(paths, cfg.Ship, a.Getenv, Version)
		}
		stop, cancel := untilSignal(cmd.Context())
		defer cancel()
		ctx := stop
		if shipper.Follow {
			ctx, shipper.Stop = context.WithoutCancel(stop), stop.Done()
		}
		shipper.Progress = a.showProgress()
		result, err := shipper.Run(ctx)
		_, failed := errors.AsType[*ship.Failure](err)
		switch {
		case failed || errors.Is(err, ship.ErrBusy) || errors.Is(err, context.Canceled):
			a.note("%v", err)
			return ExitFinding
		case err != nil:
			return err
		case *asJSON:
			err = a.printJSON(result)
		case result.Endpoint != "":
			result.Print(a.Stdout)
		}
		if result.Rejected > 0 {
			return ExitFinding
		}
		return err
	}
	cmd.AddCommand(newShipVerify(a))
	return cmd
}

func newShipVerify(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [FILE|-]...",
		Short: "Verify records read back from the log system, and hold the local log to them",
		Long: `Verifies what a log system returns, from files or stdin: JSON of any layout with
each record as a string, or one record a line. Records may be repeated, out of order
and from many gateways. Each record of this machine's log then serves as a head, so a
local log that was cut or signed again is exposed. It exits 1 if anything fails.`,
		Example: `  curl -s localhost:9428/select/logsql/query -d query=scope.name:=audit-logger | audit-logger ship verify
  audit-logger ship verify --bundle fleet.jsonl --key signer.pub export.json`,
	}
	trust, audit := addTrustFlags(cmd), addAuditFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print the report as JSON")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		o, err := a.verifyOptions(trust)
		if err != nil && len(o.Keys) == 0 {
			return err
		}
		o.Source.Paths, o.Source.Stdin = files, a.Stdin
		if len(files) == 0 {
			o.Source.Paths = []string{store.Stdin}
			if isTerminal(a.Stdin) {
				return errors.New("give the records that the log system returned, as a file or on stdin")
			}
		}
		if err := audit.apply(cmd, &o); err != nil {
			return err
		}
		found, err := ship.Check(cmd.Context(), o)
		if err != nil {
			return err
		}
		if *asJSON {
			err = a.printJSON(found)
		} else {
			found.Print(a.Stdout)
		}
		if !found.OK {
			return ExitFinding
		}
		return err
	}
	return cmd
}
