package action

// Cut says which parts of an action the log holds only in part. No judgement of such a part is complete.
type Cut struct{ Arguments, Output bool }

// Cut returns what was too long to be stored whole. Text that imitates the log's note counts too.
func (a *Action) Cut() Cut {
	return Cut{
		Arguments: a.Arguments().IsCut("params"),
		Output:    a.Result != nil && (a.Result.IsCut("output") || a.Result.IsCut("error")),
	}
}
