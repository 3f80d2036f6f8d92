package judge

// History is what a run's earlier actions mean for its later ones. Each part is bounded.
type History struct {
	// Outside says that it has read outside content.
	Outside bool
	// Staged are the commands that left downloaded, decoded or secret data in files, the latest last.
	Staged []Staged
	// Private are the private files that it has read, the latest last.
	Private []Private
}
