package report

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
)

// These are parts of TestThePage.

func printGivesTheWholeReview(t *testing.T, b *browser) {
	const pairs = 250 // which make more rows than the page builds at first
	r := renames(t, pairs)
	r.Results = []Result{{Name: "long", Err: errors.New(script(nil))}}
	b.open(r.Write, "filter=old7")
	onScreen := b.texts(".address")
	text := b.printed()
	for _, want := range []string{"1 check failed", "echo step 60", "moved { from = a.old109 to = a.new109 }"} {
		assert.Contains(t, text, want)
	}
	review, graph, _ := strings.Cut(text, " Graph ")
	for i := range pairs {
		assert.Regexp(t, fmt.Sprintf(`a.old%d delete - ?name "n%[1]d" .* a.new%[1]d create \+ ?name "n%[1]d"`, i), review)
		assert.Contains(t, graph, fmt.Sprintf("old%d delete", i))
	}
	b.await(`!one("#paper").firstChild && !one(".checks details[open]")`)
	assert.Equal(t, onScreen, b.texts(".address"))

	b.call("Emulation.setEmulatedMedia", params{"media": "print", "features": []params{{"name": "prefers-color-scheme", "value": "dark"}}}, nil)
	defer b.call("Emulation.setEmulatedMedia", params{"media": "", "features": []params{}}, nil)
	assert.Equal(t, "rgb(207, 34, 46)", eval[string](b, `getComputedStyle(one(".outcome")).color`), "the verdict needs no background")
	assert.Equal(t, "rgb(31, 35, 40)", eval[string](b, `getComputedStyle(document.body).color`))
}

func aFailedPlanListsTheRest(t *testing.T, b *browser) {
	b.open(failedPlan(t).Write, "")
	assert.Equal(t, []string{"Not planned", "Planned before the failure"}, b.texts("#rows h2"))
	assert.Equal(t, []string{"a.old", "a.many[1]", "a.maybe", "a.new", "a.many[0]"}, b.texts(".address"))
	assert.Equal(t, []string{"1 create", "4 not-planned"}, b.texts(".chips button"))
	assert.Contains(t, b.texts(".summary")[0], "4 not planned")

	b.open((&Report{PlanErr: errors.New("no")}).Write, "")
	assert.Equal(t, []string{"Terraform gave no plan, so nothing is known of any object."}, b.texts("#shown"))
}

func brokenStack(t *testing.T) *Set {
	s := stack(t)
	s.Reports[0] = failedPlan(t)
	return s
}

func aChosenPlanHasItsOwnStatus(t *testing.T, b *browser) {
	b.open(brokenStack(t).Write, "filter=database&action=replace")
	b.click(`[data-plan="broken"]`)
	assert.Equal(t, "#plan=broken", eval[string](b, "location.hash"))
	assert.Equal(t, []string{"1 create", "4 not-planned"}, b.texts(".chips button"))
	assert.Equal(t, []string{"Planning failed"}, b.texts(".outcome"))
	assert.Equal(t, []string{"broken: planning failed; so far 1 to add, 0 to change, 0 to destroy; 4 not planned"}, b.texts(".chosen"))
	assert.True(t, eval[bool](b, `uncovered(visible(".chosen")[0])`))

	eval[any](b, `one("#plan").value = "renamed"; one("#plan").dispatchEvent(new Event("change"))`)
	assert.Equal(t, []string{"1 delete", "1 create"}, b.texts(".chips button"))
	assert.Equal(t, []string{"All checks passed"}, b.texts(".outcome"))
	b.click("#clear")
	assert.Empty(t, b.texts(".chosen"))
	assert.Contains(t, b.texts(".summary")[0], "1 of 3 plans")
}

func deletesAreOnTheFirstScreen(t *testing.T, b *browser) {
	destroy := recorded(t, "destroy")
	destroy.Check("no-destroy", expect.NoDestroy())
	for _, size := range [][2]int{{1366, 650}, {360, 640}} {
		b.resize(size[0], size[1])
		b.open(shop(t).Write, "")
		assert.Equal(t, []string{"delete (count no longer includes this index)", "replace (forced by triggers_replace)"}, b.texts(".why"))
		assert.True(t, eval[bool](b, `scrollY === 0 && visible(".destroyed li").every(uncovered)`))
		assert.Contains(t, b.texts(".failed pre")[0], "count no longer includes this index")

		b.open(destroy.Write, "")
		assert.Equal(t, []string{"5 more objects destroyed or replaced"}, b.texts(".destroyed summary"))
		assert.Equal(t, "delete (the plan was made to destroy)", b.texts(".why")[0])
		assert.True(t, eval[bool](b, `visible(".destroyed li").slice(0, 6).every(uncovered)`))
	}
}

func resultsComeIntoView(t *testing.T, b *browser) {
	r := shop(t)
	for range 4 { // so that the results are far down
		r.Results = append(r.Results, Result{Name: "long", Err: errors.New(script(nil))})
	}
	const graphInView = `box("#canvas").top < innerHeight / 2 && box("#canvas").top >= 0`
	for _, size := range [][2]int{{1366, 650}, {360, 640}} {
		b.resize(size[0], size[1])
		b.open(r.Write, "filter=database")
		b.await(`uncovered(one("#rows summary"))`)
		b.open(r.Write, "view=graph")
		b.await(graphInView)
		b.open(r.Write, "")
		assert.Zero(t, eval[float64](b, "scrollY"))
		eval[any](b, `one('[data-view="graph"]').click()`)
		b.await(graphInView)
	}
}

func focusFollowsALink(t *testing.T, b *browser) {
	enter := func(selector, result string) {
		t.Helper()
		eval[any](b, fmt.Sprintf("visible(%q)[0].focus()", selector))
		b.press("Enter")
		assert.True(t, eval[bool](b, fmt.Sprintf("document.activeElement === visible(%q)[0] && uncovered(document.activeElement)", result)), selector)
	}
	b.open(stack(t).Write, "")
	enter(`[data-plan="shop"]`, ".chosen")
	enter("#rows .link", ".block.picked")
	enter("#panel .link", "#rows summary") // "Show its changes"
	enter("#clear", "#rows summary")
}

func anApplyHasSections(t *testing.T, b *browser) {
	b.open(failedApply(t).Write, "")
	assert.Equal(t, []string{"The apply failed"}, b.texts(".outcome"))
	assert.Equal(t, []string{"Failed", "Outcome unknown", "Not reached", "Done"}, b.texts("#rows h2"))
	assert.Contains(t, b.texts(".value"), `"wipe-it"`, "an action shows its arguments")
	assert.Equal(t, []string{"Applies to aws: account 123456789012, region eu-west-1"}, b.texts(".target"))
}
