package account

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
)

// This file finds the changed variables that may lead a provider elsewhere, whatever they are called.

// incidental matches the variables that differ between shells, jobs and runs, and that are about this process and not its servers.
var incidental = regexp.MustCompile(`^(_|CI|PATH|PWD|OLDPWD|SHELL|SHLVL|TERM|COLORTERM|NO_COLOR|LANG|LC_\w+|TZ|TMPDIR|TMP|TEMP|HOSTNAME|` +
	`GO(GC|DEBUG|ROOT|FLAGS|MAXPROCS|COVERDIR|RACE)|TF_(VAR|CLI|LOG|DATA)\w*|TFRUNNER_\w+)$`)

// variables returns the environment without what is empty or incidental.
func (s Setup) variables() map[string]string {
	env := maps.Clone(s.Env)
	maps.DeleteFunc(env, func(name, value string) bool { return value == "" || incidental.MatchString(name) })
	return env
}

// differences returns what has changed around a provider. The changes are to its settings, which include every variable
// that starts with its name and that its program mentions. The doubts are the variables of which only one of those holds.
func (a Account) differences(s Setup, provider string) (changes, doubts []change) {
	changes = a.changes(s, provider)
	if s.SameRun {
		return changes, nil
	} else if a.Environment == nil {
		return changes, []change{{name: "its environment", how: "was not recorded"}}
	}
	rest := slices.DeleteFunc(compare(a.Environment, a.digests(s.variables())), func(c change) bool { return slices.Contains(changes, c) })
	if len(rest) == 0 {
		return changes, nil
	}
	var names []string
	for _, c := range rest {
		names = append(names, c.name)
	}
	unread := unmentioned(s.Programs[provider], names)
	for _, c := range rest {
		own, read := hasAnyPrefix(c.name, kindOf(provider).prefixes), !slices.Contains(unread, c.name)
		if c.unlisted = true; own && read {
			changes = append(changes, c)
		} else if own || read {
			doubts = append(doubts, c)
		}
	}
	return changes, doubts
}

// cookie is a variable that every provider reads. A file that does not mention it is packed, or starts another program.
const cookie = "TF_PLUGIN_MAGIC_COOKIE"

// unmentioned returns the names that a provider's program does not contain, or none if it cannot be searched.
func unmentioned(program string, names []string) []string {
	const chunk, overlap = 1 << 20, 1 << 10 // a program may have most of a gigabyte
	file, err := os.Open(program)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, left := make([]byte, chunk+overlap), append(slices.Clone(names), cookie)
	for at := int64(0); err == nil && len(left) > 0; at += chunk {
		var size int
		size, err = file.ReadAt(text, at)
		left = slices.DeleteFunc(left, func(name string) bool { return bytes.Contains(text[:size], []byte(name)) })
	}
	if !errors.Is(err, io.EOF) || slices.Contains(left, cookie) {
		return nil
	}
	return left
}
