package action

// Request is what a call asks for, in words that every host shares.
type Request struct {
	// Subject is what it acts on, for people: a command, a path or an address.
	Subject string
	// Scripts are the shell commands and other code that it runs.
	Scripts []Script
	// Effects are those that it has by itself, with targets as the call spells them.
	Effects []Effect
	// Outside says that someone other than the user may have written its result.
	Outside bool
	// Polls says that it asks after other work, and is meant to be repeated.
	Polls bool
}

// Script is a shell command line, or code in another language.
type Script struct {
	// Language is "sh", or an interpreter's name.
	Language, Text string
	// Dir is the folder that it starts in, if the call names one. Env holds NAME=value.
	Dir string
	Env []string
	// Scheduled says that it runs later, where no policy sees it.
	Scheduled bool
	// Implied says that the call does the same as the script, without running it.
	Implied bool
}

// Request returns what the action asks for. It is empty if the log does not show its arguments.
func (a *Action) Request() *Request {
	if a.request == nil {
		a.request = new(a.requestOf(ParamsOf(a.Params())))
	}
	return a.request
}

func (a *Action) requestOf(params Params) Request {
	if request, known := a.host.Request(a.Tool, a.First.ToolKind, params); known {
		return request
	}
	return Request{Scripts: params.Shell()} // whatever takes a command is likely to run it
}
