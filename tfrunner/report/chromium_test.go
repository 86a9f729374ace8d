package report

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// A browser is one tab of Chromium, driven over the pipe of its DevTools protocol.
// Keys and clicks arrive as a user's do.
type browser struct {
	t        *testing.T
	requests io.Writer
	replies  *bufio.Reader
	session  string
	lastID   int
	lastLoad string // the event
}

type params = map[string]any

func startBrowser(t *testing.T) *browser {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if runtime.GOOS == "windows" || err != nil && os.Getenv("TFRUNNER_TEST_REQUIRE") != "1" {
		t.Skip("this needs chromium on PATH, and a Unix system")
	}
	require.NoError(t, err)
	profile, err := os.MkdirTemp("", "chromium") // its helpers may outlive it by a moment, which would fail t.TempDir
	require.NoError(t, err)

	cmd := exec.Command(chromium, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--disable-smooth-scrolling",
		"--disable-dev-shm-usage", "--user-data-dir="+profile, "--remote-debugging-pipe")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	itsInput, requests, err := os.Pipe()
	require.NoError(t, err)
	replies, itsOutput, err := os.Pipe()
	require.NoError(t, err)
	cmd.ExtraFiles = []*os.File{itsInput, itsOutput}
	require.NoError(t, errors.Join(cmd.Start(), itsInput.Close(), itsOutput.Close(), replies.SetDeadline(time.Now().Add(8*time.Minute))))
	t.Cleanup(func() { _ = errors.Join(requests.Close(), cmd.Wait(), replies.Close(), os.RemoveAll(profile)) }) // it quits when its pipe closes

	b := &browser{t: t, requests: requests, replies: bufio.NewReader(replies)}
	var target struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &target)
	b.call("Target.attachToTarget", params{"targetId": target.TargetID, "flatten": true}, &target)
	b.session = target.SessionID
	b.call("Runtime.enable", nil, nil)
	b.call("Log.enable", nil, nil)
	b.call("Page.enable", nil, nil)
	b.call("Page.setLifecycleEventsEnabled", params{"enabled": true}, nil)
	b.call("Emulation.setFocusEmulationEnabled", params{"enabled": true}, nil)
	return b
}

// call sends a command and waits for its result. An error in the page, or a breach of its policy, fails the test.
func (b *browser) call(method string, arguments params, result any) {
	b.t.Helper()
	b.lastID++
	request, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  params `json:"params,omitempty"`
		Session string `json:"sessionId,omitempty"`
	}{b.lastID, method, arguments, b.session})
	require.NoError(b.t, err)
	_, err = b.requests.Write(append(request, 0))
	require.NoError(b.t, err)
	for {
		text, err := b.replies.ReadString(0)
		require.NoError(b.t, err)
		var reply struct {
			ID            int
			Method        string
			Result, Error json.RawMessage
		}
		require.NoError(b.t, json.Unmarshal([]byte(text[:len(text)-1]), &reply))
		if reply.Method == "Runtime.exceptionThrown" || reply.Method == "Log.entryAdded" && strings.Contains(text, `"level":"error"`) {
			b.t.Errorf("the page met an error: %s", text)
		}
		if reply.Method == "Page.lifecycleEvent" && strings.Contains(text, `"name":"load"`) {
			b.lastLoad = text
		}
		if reply.ID != b.lastID {
			continue
		}
		require.Empty(b.t, string(reply.Error), method)
		if result != nil {
			require.NoError(b.t, json.Unmarshal(reply.Result, result))
		}
		return
	}
}

// helpers are what the tests' expressions can use.
const helpers = `
	const one = (selector) => document.querySelector(selector);
	const visible = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility());
	const box = (selector) => one(selector).getBoundingClientRect();
	const uncovered = (e) => {
		const r = e.getBoundingClientRect();
		return [r.top + 3, r.bottom - 3].every((y) => e.contains(document.elementFromPoint(r.left + r.width / 2, y)));
	};`

func eval[T any](b *browser, expression string) T {
	b.t.Helper()
	var reply struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", params{"expression": "{" + helpers + expression + "}", "returnByValue": true, "awaitPromise": true}, &reply)
	require.Empty(b.t, string(reply.ExceptionDetails), expression)
	return reply.Result.Value
}

// await waits until a condition holds in the page.
func (b *browser) await(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); !eval[bool](b, "Boolean("+condition+")"); time.Sleep(10 * time.Millisecond) {
		require.True(b.t, time.Now().Before(deadline), "never true: %s", condition)
	}
}

// texts returns the text of the visible elements that match a selector.
func (b *browser) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, fmt.Sprintf("visible(%q).map((e) => e.textContent)", selector))
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

// open loads a report's page, with a fragment such as "view=graph".
func (b *browser) open(write func(io.Writer, Format) error, fragment string) {
	b.t.Helper()
	dir := testenv.Files(b.t, map[string]string{"page.html": written(b.t, write, HTML)})
	page := (&url.URL{Scheme: "file", Path: filepath.Join(dir, "page.html")}).String()
	var navigation struct{ LoaderID string }
	b.call("Page.navigate", params{"url": page + "#" + fragment}, &navigation)
	for ; !strings.Contains(b.lastLoad, navigation.LoaderID); time.Sleep(10 * time.Millisecond) {
		b.call("Browser.getVersion", nil, nil) // reads the events, and is safe while the page is changing
	}
}

// click presses the mouse on the first visible element that matches a selector.
func (b *browser) click(selector string) {
	b.t.Helper()
	at := eval[[2]float64](b, fmt.Sprintf(`const e = visible(%q)[0];
		if (!uncovered(e)) e.scrollIntoView({block: "center", inline: "center"});
		const r = e.getBoundingClientRect();
		new Promise((done) => requestAnimationFrame(() => done([r.left + r.width / 2, r.top + r.height / 2])))`, selector))
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": event, "x": at[0], "y": at[1], "button": "left", "clickCount": 1}, nil)
	}
}

// press presses keys by name, such as "Escape" or "Shift+Tab".
func (b *browser) press(keys ...string) {
	b.t.Helper()
	codes := map[string]int{"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
	for _, key := range keys {
		modifiers := 0
		if plain, ok := strings.CutPrefix(key, "Shift+"); ok {
			key, modifiers = plain, 8
		}
		for _, event := range []string{"keyDown", "keyUp"} {
			text := map[string]string{"Enter": "\r"}[key] // which presses a button
			b.call("Input.dispatchKeyEvent", params{"type": event, "key": key, "text": text, "windowsVirtualKeyCode": codes[key], "modifiers": modifiers}, nil)
		}
	}
}

// typeText types into whatever has the focus.
func (b *browser) typeText(text string) { b.call("Input.insertText", params{"text": text}, nil) }

// printed returns the text of the page as a PDF, with each run of white space as one space.
func (b *browser) printed() string {
	b.t.Helper()
	if _, err := exec.LookPath("pdftotext"); err != nil && os.Getenv("TFRUNNER_TEST_REQUIRE") != "1" {
		b.t.Skip("this needs pdftotext on PATH")
	}
	var pdf struct{ Data []byte }
	b.call("Page.printToPDF", nil, &pdf)
	if dir := os.Getenv("TFRUNNER_TEST_SCREENSHOTS"); dir != "" {
		require.NoError(b.t, os.WriteFile(filepath.Join(dir, "printed.pdf"), pdf.Data, 0o644))
	}
	read := exec.Command("pdftotext", "-raw", "-", "-")
	read.Stdin = bytes.NewReader(pdf.Data)
	text, err := read.Output()
	require.NoError(b.t, err)
	return strings.Join(strings.Fields(string(text)), " ")
}

// screenshot saves what is in view as a PNG file.
func (b *browser) screenshot(path string) {
	b.t.Helper()
	var shot struct{ Data string }
	b.call("Page.captureScreenshot", nil, &shot)
	data, err := base64.StdEncoding.DecodeString(shot.Data)
	require.NoError(b.t, err)
	require.NoError(b.t, os.WriteFile(path, data, 0o644))
}
