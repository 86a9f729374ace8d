package suite

import (
	"cmp"
	"slices"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// Schedule divides files among at most limit commands, so that each has about as many runs.
// Each command's files are sorted, as the engine runs them.
//
// A command for each file would be simpler, but every command reads all the test files.
func Schedule(files []*source.TestFile, limit int) [][]*source.TestFile {
	commands := make([][]*source.TestFile, min(limit, len(files)))
	load := make([]int, len(commands))
	for _, f := range slices.SortedStableFunc(slices.Values(files), func(a, b *source.TestFile) int { return len(b.Runs) - len(a.Runs) }) {
		i := slices.Index(load, slices.Min(load))
		commands[i], load[i] = append(commands[i], f), load[i]+1+len(f.Runs)
	}
	for _, command := range commands {
		slices.SortFunc(command, func(a, b *source.TestFile) int { return cmp.Compare(a.Name, b.Name) })
	}
	return commands
}
