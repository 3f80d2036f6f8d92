package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"audit-logger/internal/config"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/verify"
)

// auditFlags name second parties: a time-stamp authority, and the signer of a fleet's keys.
type auditFlags struct {
	authorities    []string
	within, bundle string
}

func addAuditFlags(cmd *cobra.Command) *auditFlags {
	f := &auditFlags{}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.authorities, "tsa", nil, "check each time-stamp against the certificates in this PEM `file`")
	flags.StringVar(&f.within, "stamped-within", "",
		"with --tsa, fail if a record waited longer than this `time` for its first stamp, such as 15m")
	flags.StringVar(&f.bundle, "bundle", "", "trust the gateways in this `file`; --key then names its signer")
	return f
}

// apply adds the flags to options whose keys and source are set.
func (f *auditFlags) apply(cmd *cobra.Command, o *verify.Options) (err error) {
	// An empty value, as from an unset variable, must not pass for no demand.
	limited, bundled := cmd.Flags().Changed("stamped-within"), cmd.Flags().Changed("bundle")
	switch {
	case limited && f.authorities == nil:
		return errors.New("--stamped-within needs --tsa, to say whose stamps count")
	case bundled && len(o.Keys) == 0:
		return errors.New("--bundle needs --key, with the public key of the bundle's signer")
	}
	if bundled {
		if o.Bundle, err = keys.ReadBundle(f.bundle); err != nil {
			return fmt.Errorf("--bundle: %w", err)
		}
	}
	if f.authorities != nil {
		if o.Stamping.Authorities, err = keys.ReadAuthorities(f.authorities...); err != nil {
			return fmt.Errorf("--tsa: %w", err)
		}
	}
	if limited {
		if o.Stamping.Within, err = config.ParseDuration(f.within); err != nil {
			return fmt.Errorf("--stamped-within: %w", err)
		}
	}
	o.Stamping.Since = o.Source.Since
	return nil
}
