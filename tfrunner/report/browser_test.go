package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/bigplan"
	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// TestThePage tries the HTML report in one Chromium, since starting it costs more than any test.
func TestThePage(t *testing.T) {
	t.Parallel()
	testenv.Slow(t)
	b := startBrowser(t)
	for name, test := range map[string]func(*testing.T, *browser){
		"keys stay text":                   keysStayText,
		"changed lines are in view":        changedLinesAreInView,
		"two edits are two marks":          twoEditsAreTwoMarks,
		"a changed secret says so":         aChangedSecretSaysSo,
		"back undoes a filter":             backUndoesAFilter,
		"the list keeps its place":         theListKeepsItsPlace,
		"a button keeps typed text":        aButtonKeepsTypedText,
		"moved blocks show and copy":       movedBlocksShowAndCopy,
		"long messages say there is more":  longMessagesSayThereIsMore,
		"the filter knows more words":      theFilterKnowsMoreWords,
		"the graph explains a block":       theGraphExplainsABlock,
		"fit shows the whole graph":        fitShowsTheWholeGraph,
		"the graph works by keyboard":      theGraphWorksByKeyboard,
		"focus stays below the toolbar":    focusStaysBelowTheToolbar,
		"a phone shows everything":         aPhoneShowsEverything,
		"plans can be picked":              plansCanBePicked,
		"a large page builds few rows":     aLargePageBuildsFewRows,
		"print gives the whole review":     printGivesTheWholeReview,
		"a failed plan lists the rest":     aFailedPlanListsTheRest,
		"a chosen plan has its own status": aChosenPlanHasItsOwnStatus,
		"deletes are on the first screen":  deletesAreOnTheFirstScreen,
		"results come into view":           resultsComeIntoView,
		"focus follows a link":             focusFollowsALink,
		"an apply has sections":            anApplyHasSections,
		"screenshots":                      screenshots,
	} {
		t.Run(name, func(t *testing.T) {
			b.t = t
			b.resize(1200, 700)
			test(t, b)
		})
	}
}

func bigReport(t *testing.T, modules int) *Report {
	return &Report{Plan: parse(t, bigplan.Shape{Modules: modules, Blocks: 25, Instances: 1}.JSON())}
}

// script returns 60 numbered lines, with some of them replaced.
func script(replaced map[int]string) string {
	var text strings.Builder
	for n := 1; n <= 60; n++ {
		line, ok := replaced[n]
		if !ok {
			line = fmt.Sprint("echo step ", n)
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

// update returns a report on one object whose attribute "value" changes.
func update(t *testing.T, before, after any) *Report {
	t.Helper()
	change, err := json.Marshal(params{"actions": []string{"update"}, "before": params{"value": before}, "after": params{"value": after}})
	require.NoError(t, err)
	return &Report{Plan: parse(t, fmt.Appendf(nil, `{"format_version": "1.2", "resource_changes": [{"address": "a.b", "change": %s}]}`, change))}
}

// renames returns a report on a plan that needs n moved blocks.
func renames(t *testing.T, n int) *Report {
	var changes []string
	for i := range n {
		changes = append(changes, fmt.Sprintf(`
			{"address": "a.old%d", "change": {"actions": ["delete"], "before": {"name": "n%[1]d"}}},
			{"address": "a.new%[1]d", "change": {"actions": ["create"], "after": {"name": "n%[1]d"}}}`, i))
	}
	return &Report{Plan: parse(t, fmt.Appendf(nil, `{"format_version": "1.2", "resource_changes": [%s]}`, strings.Join(changes, ",")))}
}

func keysStayText(t *testing.T, b *browser) {
	r := shop(t)
	r.Title = `</title><img src=x>`
	b.open(r.Write, "filter=ODD+create")
	assert.Equal(t, []string{
		`terraform_data.odd["</script>\"|"]`,
		`terraform_data.odd["<img src=x onerror=alert(1)>"]`,
		"terraform_data.odd[\"a\\n```\\n@all \\u001b[2J\"]",
	}, b.texts(".address"))
	assert.Contains(t, b.texts(".value"), `{"</script>\"|": "</script>\"|"}`)
	assert.Equal(t, []string{r.Title}, b.texts("h1"))
	assert.Empty(t, b.texts("img"))
}

func changedLinesAreInView(t *testing.T, b *browser) {
	b.open(update(t, script(nil), script(map[int]string{46: "rm -rf /data"})).Write, "")
	assert.Equal(t, []string{"46-echo step 46", "46+rm -rf /data"}, b.texts(".line.delete, .line.create"))
	assert.True(t, eval[bool](b, `visible(".line").every(uncovered)`), "with no scrolling")
	assert.Equal(t, []string{"43 unchanged lines", "12 unchanged lines"}, b.texts(".fold summary"))
	b.click(".fold summary")
	b.await(`visible(".line").length === 43 + 6`)
}

func twoEditsAreTwoMarks(t *testing.T, b *browser) {
	b.open(update(t, script(nil), script(map[int]string{5: "echo step five", 50: "print step 50"})).Write, "")
	assert.Equal(t, []string{"5", "five", "echo", "print"}, b.texts("mark"))
	assert.Len(t, b.texts(".line.delete, .line.create"), 4)

	b.open(update(t, "cpu=1 zone=a memory=2", "cpu=4 zone=a memory=8").Write, "")
	assert.Equal(t, []string{"1", "2", "4", "8"}, b.texts("mark"))
}

func aChangedSecretSaysSo(t *testing.T, b *browser) {
	b.open(shop(t).Write, "filter=terraform_data.database")
	assert.Contains(t, b.texts(".value"), "(sensitive) → (sensitive) changed")
}

func backUndoesAFilter(t *testing.T, b *browser) {
	b.open(shop(t).Write, "")
	all := b.texts(".address")
	b.click("#filter")
	b.typeText("data")
	b.await(`location.hash === "#filter=data"`)
	b.typeText("base")
	b.await(`location.hash === "#filter=database"`)
	filtered := b.texts(".address")
	b.click(`[data-action="replace"]`)
	assert.Equal(t, []string{"terraform_data.database"}, b.texts(".address"))

	eval[any](b, "history.back()")
	b.await(`!one('[data-action][aria-pressed="true"]')`)
	assert.Equal(t, filtered, b.texts(".address"))
	eval[any](b, "history.back()") // once, for all that was typed
	b.await(`one("#filter").value === ""`)
	assert.Equal(t, all, b.texts(".address"))
}

func theListKeepsItsPlace(t *testing.T, b *browser) {
	b.open(bigReport(t, 20).Write, "")
	eval[any](b, `one("#more").click()`)
	const row = "#rows > details:nth-of-type(230)" // past the rows that are built at first
	b.click(row + " > summary")
	b.await(`one("` + row + ` .link")`)
	eval[any](b, `one("`+row+` .link").scrollIntoView({block: "center"})`)
	place := eval[float64](b, "scrollY")
	atThePlace := fmt.Sprintf(`!one("#changes").hidden && scrollY === %v && uncovered(one("%s .link"))`, place, row)

	b.click(row + " .link")
	b.await(`uncovered(one(".block.picked"))`)
	b.click(`[data-view="changes"]`)
	b.await(atThePlace)
	b.click(`[data-view="graph"]`)
	eval[any](b, "history.back()")
	b.await(atThePlace)

	b.click(`[data-action="create"]`)
	assert.True(t, eval[bool](b, `uncovered(one("#rows summary"))`), "a new filter starts at its first row")
	eval[any](b, "history.back()")
	b.await(atThePlace)
}

func aButtonKeepsTypedText(t *testing.T, b *browser) {
	b.open(shop(t).Write, "")
	// In one turn of the page, so that no machine is slow enough for the filter's timer to come between.
	eval[any](b, `one("#filter").focus(); document.execCommand("insertText", false, "subnet"); one('[data-action="create"]').click()`)
	assert.Equal(t, "subnet", eval[string](b, `one("#filter").value`))
	assert.Equal(t, []string{"module.network.terraform_data.subnet[2]"}, b.texts(".address"))
}

func movedBlocksShowAndCopy(t *testing.T, b *browser) {
	b.open(renames(t, 4).Write, "")
	assert.Contains(t, b.texts(".moves summary")[0], "4 moved blocks")
	b.click(".moves summary")
	assert.True(t, eval[bool](b, `one(".moves pre").scrollHeight === one(".moves pre").clientHeight`), "nothing is out of sight")
	eval[any](b, `document.addEventListener("copy", () => (window.copied = String(getSelection())))`)
	b.click(".copy")
	assert.Equal(t, []string{"Copied"}, b.texts(".copy"))
	assert.Equal(t, 4, strings.Count(eval[string](b, "copied"), "moved {\n"))
}

func longMessagesSayThereIsMore(t *testing.T, b *browser) {
	r := update(t, 1, 2)
	r.Results = []Result{{Name: "long", Err: errors.New(script(nil))}}
	b.open(r.Write, "")
	assert.Equal(t, []string{"50 more lines"}, b.texts(".checks summary"))
	b.click(".checks summary")
	assert.Equal(t, script(nil), strings.Join(b.texts(".checks pre"), "\n")+"\n")
	assert.True(t, eval[bool](b, `visible(".checks pre").every((e) => e.scrollHeight === e.clientHeight)`))
}

func theFilterKnowsMoreWords(t *testing.T, b *browser) {
	b.open(shop(t).Write, "filter=destroy")
	assert.Equal(t, []string{"terraform_data.legacy[0]", "terraform_data.database"}, b.texts(".address"))

	eval[any](b, `location.hash = "filter=terraform_data.vpc"`)
	b.await(`one("#filter").value === "terraform_data.vpc"`)
	assert.Equal(t, []string{"module.network.terraform_data.vpc"}, b.texts(".address"))
	assert.Equal(t, []string{"unchanged"}, b.texts(".what"))

	eval[any](b, `location.hash = "filter=terraform_data.vcp"`)
	b.await(`one("#shown").textContent === "Nothing matches."`)
	b.click("#clear")
	assert.NotContains(t, b.texts(".what"), "unchanged")
	assert.Len(t, b.texts(".address"), 9)
}

func theGraphExplainsABlock(t *testing.T, b *browser) {
	b.open(shop(t).Write, "view=graph")
	b.click(".block.replace")
	assert.Equal(t, []string{"Show its changes", "module.network.terraform_data.vpc", "module.app.terraform_data.service"}, b.texts("#panel .link"))
	assert.Contains(t, b.texts("small"), "via module.app.var.endpoint → local.endpoint")
	assert.Len(t, b.texts(".edge.lit"), 2)
}

func fitShowsTheWholeGraph(t *testing.T, b *browser) {
	b.open(renames(t, 100).Write, "view=graph")
	const fits = `box("#canvas svg").height <= box("#canvas").height && box("#canvas svg").width <= box("#canvas").width`
	require.Greater(t, eval[float64](b, `box("#canvas svg").height / box("#canvas svg").width`), 1.0)
	require.False(t, eval[bool](b, fits))
	b.click(`[data-zoom="fit"]`)
	assert.True(t, eval[bool](b, fits))
	assert.True(t, eval[bool](b, `box("#canvas svg").top >= box("nav").bottom && box("#canvas svg").bottom <= innerHeight`))
}

func theGraphWorksByKeyboard(t *testing.T, b *browser) {
	b.open(shop(t).Write, "view=graph")
	const focused = `document.activeElement.closest(".block")?.firstChild.textContent ?? ""`
	for tabs := 0; eval[string](b, focused) == ""; tabs++ {
		require.Less(t, tabs, 15, "Tab never reaches a block")
		b.press("Tab")
	}
	reached := map[string]bool{}
	for range 7 {
		b.await("uncovered(document.activeElement)")
		reached[eval[string](b, focused)] = true
		b.press("ArrowDown")
	}
	assert.Len(t, reached, 7)

	last := eval[string](b, focused)
	b.press("ArrowLeft")
	assert.NotEqual(t, last, eval[string](b, focused))
	b.press("ArrowRight", "Enter")
	assert.Equal(t, []string{last}, b.texts("#panel h2"))
	b.press("Escape")
	assert.Empty(t, b.texts(".picked"))
	assert.Equal(t, last, eval[string](b, focused))
}

func focusStaysBelowTheToolbar(t *testing.T, b *browser) {
	b.open(bigReport(t, 4).Write, "")
	eval[any](b, `visible("#rows summary")[40].focus(); scrollBy(0, document.activeElement.getBoundingClientRect().top - box("nav").height)`)
	for range 5 {
		b.press("Shift+Tab")
		assert.True(t, eval[bool](b, "uncovered(document.activeElement)"))
	}

	place := eval[float64](b, "scrollY")
	b.click("#filter")
	b.press("Shift+Tab")
	assert.Equal(t, place, eval[float64](b, "scrollY"), "focus in the toolbar moves nothing")
}

func aPhoneShowsEverything(t *testing.T, b *browser) {
	b.resize(360, 640)
	b.open(shop(t).Write, "")
	assert.True(t, eval[bool](b, `document.documentElement.scrollWidth <= innerWidth`), "nothing scrolls sideways")
	assert.True(t, eval[bool](b, `visible(".address, .path").every((e) => e.getBoundingClientRect().width > 0.65 * innerWidth)`))

	b.open(shop(t).Write, "view=graph&block=module.app.terraform_data.service")
	assert.True(t, eval[bool](b, `visible("#panel .link").every((e) => (scrollBy(0, e.getBoundingClientRect().top - 100), uncovered(e)))`),
		"scrolling the page reaches all of the panel")
}

func plansCanBePicked(t *testing.T, b *browser) {
	b.open(stack(t).Write, "")
	assert.Equal(t, []string{"shop", "renamed", "quiet"}, b.texts("[data-plan]"))
	b.click(`[data-plan="renamed"]`)
	assert.Equal(t, []string{"renamed"}, b.texts("#rows h2"))
	assert.Equal(t, []string{"a.old0", "a.new0"}, b.texts(".address"))
	b.click("#rows .link")
	assert.Equal(t, []string{"renamed: a.old0"}, b.texts("#panel h2"))
}

func aLargePageBuildsFewRows(t *testing.T, b *browser) {
	testenv.Long(t)
	b.open(bigReport(t, 200).Write, "")
	assert.Len(t, b.texts(".address"), 200)
	assert.False(t, eval[bool](b, fmt.Sprintf("document.documentElement.outerHTML.includes(%q)", bigplan.Secret)))
}

// screenshots saves pictures of the page to look at, in the directory that TFRUNNER_TEST_SCREENSHOTS names.
func screenshots(t *testing.T, b *browser) {
	dir := os.Getenv("TFRUNNER_TEST_SCREENSHOTS")
	if dir == "" {
		t.Skip("TFRUNNER_TEST_SCREENSHOTS is not set")
	}
	for name, view := range map[string]struct {
		write    func(io.Writer, Format) error
		fragment string
	}{
		"changes": {shop(t).Write, ""},
		"graph":   {shop(t).Write, "view=graph&block=terraform_data.database"},
		"plans":   {stack(t).Write, ""},
		"chosen":  {brokenStack(t).Write, "plan=broken"},
		"failed":  {failedPlan(t).Write, ""},
		"apply":   {failedApply(t).Write, ""},
	} {
		for size, width := range map[string]int{"wide": 1200, "narrow": 375} {
			b.resize(width, 900)
			b.open(view.write, view.fragment)
			for _, scheme := range []string{"light", "dark"} {
				b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
				b.screenshot(filepath.Join(dir, name+"-"+size+"-"+scheme+".png"))
			}
		}
	}
}
