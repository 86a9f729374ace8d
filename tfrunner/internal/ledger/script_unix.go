//go:build unix

package ledger

import (
	"fmt"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/engine"
)

// script returns the steps of Restore, Teardown and Remove for the watchdog's shell, which starts in the
// entry's directory. Whatever needs a judgement or a report makes it stop, and leave the entry to a sweep.
func (e *Entry) script(envPrefix string) string {
	if e.Record.Keep != "" || e.Record.Simulated() {
		return "exit 0\n"
	}
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }

	line(`binary=%s; [ -x "$binary" ] || binary=$PWD/%s`, engine.Quote(e.Record.Binary), engineFile)
	line(`terraform() (cd %s && exec %s"$binary" "$@")`, engine.Quote(e.Workdir()), envPrefix)
	line(`[ -s %s ] || exit 1`, stateFile)
	line(`[ ! -e %s ] || cp %s %s || exit 1`, journalFile, stateFile, snapshotFile)
	line(`[ ! -d %[1]s ] || { rm -rf %[2]s && mv %[1]s %[2]s; } || exit 1`, appliedDir, treeDir)
	line(`[ ! -d %[1]s ] || cp -R %[1]s/. %[2]s || exit 1`, overlayDir, treeDir)

	if len(e.Record.Imported) > 0 {
		line(`terraform %s >addresses || exit 1`, words(e.stateArgs("list")))
	}
	for _, address := range e.Record.Imported {
		line(`if grep -Fxq -- %s addresses; then terraform %s || exit 1; fi`, engine.Quote(address), words(e.stateArgs("rm", address)))
	}

	for _, a := range attempts {
		line(`{ sleep %.0f && terraform %s; } ||`, a.pause.Seconds(), words(e.destroyArgs(a)))
	}
	line(`exit 1`)
	line(`! grep -q '"mode": *"managed"' %s || exit 1`, stateFile)

	if len(e.Record.Orphans) > 0 {
		line(`exit 1`)
	}
	line(`if [ -e %s ]; then`, journalFile)
	line(`  [ "$(grep -c '"type":"%[2]s"' %[1]s)" = "$(grep -c '"type":"%[3]s"' %[1]s)" ] || exit 1`, journalFile, engine.ApplyStart, engine.ApplyComplete)
	line(`  ! tail -n 1 %s | grep -q '"type":"apply_' || exit 1`, journalFile) // Terraform itself was killed
	line(`fi`)
	line(`remove`)
	return b.String()
}

func words(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = engine.Quote(arg)
	}
	return strings.Join(quoted, " ")
}
