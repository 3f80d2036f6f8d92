package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"audit-logger/internal/config"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/plain"
)

func newKeysBundle(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bundle KEY.pub...",
		Short: "Sign a fleet's public keys into one file that can be published",
		Long: `Prints a bundle of the gateways' first public keys, with the names and owners in their
files. "verify --bundle" then needs only the signer's public key, and names each log's gateway.

The state folder's key signs it, and is made if there is none. So run this with
a --state-dir of its own, on a machine that no agent can reach.`,
		Example: `  audit-logger keys bundle --state-dir ~/fleet gateways/*.pub > fleet.jsonl
  audit-logger keys bundle --state-dir ~/fleet --revoke "$FINGERPRINT:5210" gateways/*.pub > fleet.jsonl
  audit-logger verify --bundle fleet.jsonl --key signer.pub /mnt/copy/logs`,
		Args: cobra.MinimumNArgs(1),
	}
	expires := cmd.Flags().String("expires", "90d", "how `long` the bundle is good for")
	version := cmd.Flags().Int64("version", 0, "the bundle's `number` (default: the Unix time, so that it rises)")
	revoked := cmd.Flags().StringArray("revoke", nil, "fail the records of a key from one on, given as `FINGERPRINT:SEQ`")
	cmd.RunE = func(_ *cobra.Command, files []string) error {
		life, err := config.ParseDuration(*expires)
		if err != nil {
			return fmt.Errorf("--expires: %w", err)
		}
		bundle, err := keys.NewBundle(files, *revoked, *version, time.Now(), life)
		if err != nil {
			return err
		}
		return a.printBundle(bundle)
	}
	return cmd
}

func (a *App) printBundle(bundle *keys.Bundle) error {
	paths, err := a.paths()
	if err != nil {
		return err
	}
	folder := a.writer(paths).Keys
	signer, err := folder.Newest()
	if err != nil {
		return err
	}
	file, err := bundle.Sign(signer)
	if err != nil {
		return err
	}
	if _, err := a.Stdout.Write(file); err != nil {
		return err
	}
	a.note("version %d lists %s until %s: check it with --key %s", bundle.Version,
		plain.Count(len(bundle.Gateways), "key"), bundle.Expires.Format(time.RFC3339), folder.PublicPath(signer.Fingerprint))
	if slices.ContainsFunc(bundle.Gateways, func(g keys.Gateway) bool { return g.Key == signer.Fingerprint }) {
		a.note("its signer is a gateway's own key, which that agent may reach: sign with another --state-dir")
	}
	return nil
}
