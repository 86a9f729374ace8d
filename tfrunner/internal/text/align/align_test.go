package align

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// apply makes the edits to before, and counts the elements that they touch.
func apply(before, after []string, edits []Edit) (result []string, touched int) {
	done := 0
	for _, e := range edits {
		result = append(append(result, before[done:e.Before.Start]...), after[e.After.Start:e.After.End]...)
		done, touched = e.Before.End, touched+e.Before.Len()+e.After.Len()
	}
	return append(result, before[done:]...), touched
}

// longestCommon is the textbook's quadratic answer.
func longestCommon(a, b []string) int {
	row := make([]int, len(b)+1)
	for _, x := range a {
		above := slices.Clone(row)
		for j, y := range b {
			if row[j+1] = max(row[j], above[j+1]); x == y {
				row[j+1] = above[j] + 1
			}
		}
	}
	return row[len(b)]
}

func sequence(random *rand.Rand, length, kinds int) []string {
	s := make([]string, length)
	for i := range s {
		s[i] = strconv.Itoa(random.IntN(kinds))
	}
	return s
}

func TestEditsAreRightAndFewest(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		kinds := 1 + random.IntN(12)
		a, b := sequence(random, random.IntN(30), kinds), sequence(random, random.IntN(30), kinds)
		result, touched := apply(a, b, Edits(a, b))
		require.True(t, slices.Equal(b, result), "%q to %q", a, b)
		require.Equal(t, len(a)+len(b)-2*longestCommon(a, b), touched, "%q to %q", a, b)
	}
}

func TestEditsAreRightPastTheBound(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	a, b := sequence(random, 5000, 20), sequence(random, 3000, 20)
	result, _ := apply(a, b, Edits(a, b))
	assert.Equal(t, b, result)
}

func TestALongInsertionIsOneEdit(t *testing.T) {
	t.Parallel()
	before := sequence(rand.New(rand.NewPCG(5, 6)), 1000, 20)
	after := slices.Insert(slices.Clone(before), 400, slices.Repeat([]string{"new"}, 5000)...)
	assert.Equal(t, []Edit{{Range{400, 400}, Range{400, 5400}}}, Edits(before, after))
}
