// Package host is what the recorder knows of the programs that run agents.
//
// A [Host] turns its own events into drafts of records, words the replies, and
// installs and checks itself. All else that a host needs is here, once: decoding
// and repairing events, finding their causes, and reporting an installation.
// A new host is a folder beside openclaw, and a line in cli.
package host

import (
	"context"

	"audit-logger/internal/action"
)

// Host is one program that runs agents.
type Host interface {
	action.Vocabulary

	// Read fills in the draft of a record from a decoded event.
	Read(e *Event, in Object) error
	// Identify tells what it can of an event from its first bytes. It is for one that is too large to read.
	Identify(start []byte) (hook, tool, id string)
	// AppendReply appends the answer to an event, in the form that the host reads.
	AppendReply(b []byte, r Reply) []byte
	// ExitCode is how a process that was started for one event ends.
	ExitCode(r Reply) int

	// Installed reports whether recording was set up, working or not. It looks only in the state folder.
	Installed(site Site) bool
	// Install sets up recording, or upgrades it. The report's notes hold even when it fails.
	Install(ctx context.Context, o Installation) (*Report, error)
	// Uninstall stops recording. Logs, keys and settings stay.
	Uninstall(ctx context.Context, o Installation) (*Report, error)
	// Examine checks an installation, and changes nothing. Version is this program's.
	Examine(ctx context.Context, site Site, version string) Health
}

// Reply answers one event.
type Reply struct {
	OK  bool
	Seq int64
	// Decision and Reason are set when a policy denies a call, or asks about it.
	Decision, Reason string
	// Asker and Subject are for the person who is asked: who is behind the call, and what it is, redacted.
	Asker, Subject string
	Warning        string
	// Ship says that records are to be sent on or stamped, by a process beside the recorder.
	Ship  bool
	Error string
	// Retry says that the event was fine, and storing it failed.
	Retry bool
	// Unjudged says that a policy is in force, and that this call did not come before it.
	Unjudged bool
}
