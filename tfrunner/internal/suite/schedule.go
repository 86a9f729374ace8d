package suite

import (
	"cmp"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// Schedule divides files among at most limit commands that run at once, so that each has about as many runs.
// The files for which inTurn is true all go to one command. Each command's files are sorted, as the engine runs them.
//
// A command for each file would be simpler, but every command reads all the test files.
func Schedule(files []*source.TestFile, limit int, inTurn func(*source.TestFile) bool) [][]*source.TestFile {
	commands := make([][]*source.TestFile, max(1, min(limit, len(files))))
	load := make([]int, len(commands))
	add := func(i int, f *source.TestFile) {
		commands[i] = append(commands[i], f)
		load[i] += 1 + len(f.Runs)
	}

	var free []*source.TestFile
	for _, f := range files {
		if inTurn(f) {
			add(0, f)
		} else {
			free = append(free, f)
		}
	}
	slices.SortStableFunc(free, func(a, b *source.TestFile) int { return len(b.Runs) - len(a.Runs) })
	for _, f := range free {
		add(slices.Index(load, slices.Min(load)), f)
	}

	for _, command := range commands {
		slices.SortFunc(command, func(a, b *source.TestFile) int { return cmp.Compare(a.Name, b.Name) })
	}
	return slices.DeleteFunc(commands, func(command []*source.TestFile) bool { return len(command) == 0 })
}
